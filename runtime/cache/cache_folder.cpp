#include "runtime/cache/cache_folder.h"

#include "runtime/format/cache_entry.h"
#include "runtime/process/report.h"

#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace reaxis::runtime {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_file_bytes = 64 << 20;

bool is_trusted(const os::Descriptor &file, mode_t kind) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && (status.st_mode & S_IFMT) == kind &&
         (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_our_name(std::string_view name) {
  const size_t digits = name.find_first_not_of("0123456789abcdef");
  return name.starts_with(os::temporary_prefix) ||
         (digits == 32 &&
          (name.substr(digits) == kernel_extension || name.substr(digits) == tuning_extension));
}

void make_private_folders(const fs::path &path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST)
    return;
  if (errno != ENOENT || !path.has_relative_path())
    os::fail_with_errno("cannot create the cache folder " + path.string());
  make_private_folders(path.parent_path());
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    os::fail_with_errno("cannot create the cache folder " + path.string());
}

} // namespace

void warn_about_cache(const std::string &message) {
  static constinit std::atomic<size_t> last = 0;
  const size_t hash = std::hash<std::string>()(message);
  if (last.exchange(hash) != hash)
    log_warning(message);
}

CacheFolder::CacheFolder(fs::path path, Log log)
    : path_(std::move(path)), folder_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      log_(log) {
  usable_ = folder_ && is_trusted(folder_, S_IFDIR);
  if (folder_ && !usable_ && log_ == Log::faults)
    warn_about_cache("not using the cache folder " + path_.string() +
                     ", which others can write to; own it, and run chmod go-w on it");
}

CacheFolder CacheFolder::create(const fs::path &path) {
  if (!path.empty())
    make_private_folders(path);
  return CacheFolder(path);
}

std::optional<std::string> CacheFolder::read(const std::string &name) const {
  if (!usable_)
    return std::nullopt;
  const os::Descriptor file(openat(folder_.get(), name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file && !is_trusted(file, S_IFREG)) {
    if (log_ == Log::faults)
      warn_about_cache("not using " + (path_ / name).string() + ", which others can write to");
    return std::nullopt;
  }
  return os::read_file(file, max_file_bytes);
}

void CacheFolder::write(const std::string &name, std::string_view bytes, bool durable) const {
  os::write_file_atomically(path_ / name, {bytes}, {.permissions = 0600, .durable = durable});
}

void CacheFolder::mark_used(const std::string &name) const {
  utimensat(folder_.get(), name.c_str(), nullptr, 0);
}

bool CacheFolder::remove(const std::string &name) const {
  return unlinkat(folder_.get(), name.c_str(), 0) == 0 || errno == ENOENT;
}

std::vector<CacheFolder::File> CacheFolder::files() const {
  std::vector<File> found;
  const auto close_listing = [](DIR *listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(folder_ ? opendir(path_.c_str())
                                                                      : nullptr);
  while (const dirent *entry = listing ? readdir(listing.get()) : nullptr) {
    struct stat status{};
    if (is_our_name(entry->d_name) &&
        fstatat(folder_.get(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      found.push_back({entry->d_name, status.st_size,
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  }
  return found;
}

} // namespace reaxis::runtime
