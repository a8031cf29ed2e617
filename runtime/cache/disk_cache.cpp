#include "runtime/cache/disk_cache.h"

#include "runtime/format/hash.h"
#include "runtime/process/report.h"
#include "runtime/process/settings.h"

#include <algorithm>
#include <chrono>

namespace reaxis::runtime::disk_cache {
namespace {

using core::BackendId;
using File = CacheFolder::File;

constexpr int64_t block_bytes = 4096;
constexpr int64_t nanoseconds_per_second = 1'000'000'000;
/// A temporary file this old belongs to a writer that was killed.
constexpr int64_t abandoned_after_seconds = 600;

int64_t occupied_bytes(int64_t file_bytes) {
  return (file_bytes + block_bytes - 1) / block_bytes * block_bytes;
}

/// Lets the process write this much more, to this folder under this limit, before it looks at the
/// folder again. It is never over an eighth of the limit, as other processes write there too.
constinit std::atomic<int64_t> allowance_bytes = 0;
constinit std::atomic<size_t> allowance_scope = 0;

/// Returns the bytes that remain.
int64_t evict(const CacheFolder &folder, int64_t limit_bytes) {
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  std::vector<File> kernels;
  int64_t total_bytes = 0;
  for (File &file : folder.files()) {
    if (file.name.ends_with(kernel_extension)) {
      total_bytes += occupied_bytes(file.bytes);
      kernels.push_back(std::move(file));
    } else if (file.name.starts_with(os::temporary_prefix) &&
               now - file.used_unix_nanoseconds >
                   abandoned_after_seconds * nanoseconds_per_second) {
      folder.remove(file.name);
    }
  }
  if (total_bytes <= limit_bytes)
    return total_bytes;
  std::ranges::sort(kernels, {}, &File::used_unix_nanoseconds);
  for (const File &file : kernels) {
    if (total_bytes > limit_bytes - limit_bytes / 8 && folder.remove(file.name)) {
      total_bytes -= occupied_bytes(file.bytes);
      ++counters.disk_evictions;
    }
  }
  return total_bytes;
}

void keep_within_limit(const CacheFolder &folder, int64_t limit_bytes, int64_t written_bytes) {
  const size_t scope = hash_value(folder.path()) ^ size_t(limit_bytes);
  allowance_bytes -= occupied_bytes(written_bytes);
  if (allowance_scope.exchange(scope) != scope || allowance_bytes < 0)
    allowance_bytes = std::min(limit_bytes - evict(folder, limit_bytes), limit_bytes / 8);
}

TuningRecords records_in(const CacheFolder &folder) {
  return {[&](const std::string &name) { return folder.read(name); },
          [&](const std::string &name, const core::Error &error) {
            log_warning("ignoring the tuning record ", (folder.path() / name).string(), ": ",
                        error.what());
          }};
}

void describe(Listing &listing, const std::string &bytes, const core::Target &host) {
  const auto fill = [&](const core::KernelSpec &spec, BackendId backend, std::string schedule) {
    listing.problem = to_string(spec.problem);
    listing.target = to_string(spec.target);
    listing.backend = backend;
    listing.schedule = std::move(schedule);
  };
  if (listing.is_tuning_record) {
    const core::KernelSpec winner = decode_tuning_record(bytes);
    fill(winner, winner.backend, winner.schedule);
    listing.is_usable = winner.target.is_gpu() || tuning_key(winner.target) == tuning_key(host);
  } else {
    const KernelEntry entry = decode_kernel_entry(bytes);
    const int64_t choice = entry.lessons.empty() ? 0 : entry.lessons.front().choice;
    fill(entry.spec, entry.kernel.backend,
         entry.kernel.schedule_of(choice == generic_choice ? 0 : choice));
    listing.is_usable = (entry.spec.target.is_gpu() || entry.spec.target == host) &&
                        entry.build_id == compiler_build_id();
  }
}

} // namespace

std::optional<KernelEntry> load(const CacheFolder &folder, const core::KernelSpec &spec) {
  if (!folder.is_usable())
    return std::nullopt;
  const std::string name = kernel_file_name(spec);
  const auto bytes = folder.read(name);
  if (!bytes)
    return std::nullopt;
  try {
    KernelEntry entry = decode_kernel_entry(*bytes);
    if (entry.spec != spec || entry.build_id != compiler_build_id())
      core::fail(core::Fault::input, "it holds another kernel than its name says");
    folder.mark_used(name);
    return entry;
  } catch (const core::Error &error) {
    log_warning("discarding ", (folder.path() / name).string(), ": ", error.what());
    folder.remove(name);
    return std::nullopt;
  }
}

void save(const core::KernelSpec &spec, const core::Kernel &kernel) {
  const auto now = settings();
  try {
    const CacheFolder folder = CacheFolder::create(now->cache_dir);
    if (!folder.is_usable())
      return;
    const std::string bytes = encode_kernel_entry({spec, compiler_build_id(), kernel});
    // The checksum catches what a power cut leaves.
    folder.write(kernel_file_name(spec), bytes, /*durable=*/false);
    keep_within_limit(folder, now->disk_limit_bytes, std::ssize(bytes));
  } catch (const core::Error &error) {
    const std::string_view message = error.what();
    warn_about_cache(core::concat("kernels are not being saved in ", now->cache_dir.string(),
                                  message.substr(std::min(message.rfind(':'), message.size()))));
  }
}

void save_lessons(const core::KernelSpec &spec, std::vector<Lesson> lessons) {
  const CacheFolder folder(settings()->cache_dir, CacheFolder::Log::nothing);
  const std::string name = kernel_file_name(spec);
  const auto bytes = folder.is_usable() ? folder.read(name) : std::nullopt;
  if (!bytes)
    return;
  KernelEntry entry = decode_kernel_entry(*bytes);
  for (const Lesson &older : entry.lessons)
    if (std::ranges::count(lessons, older.situation, &Lesson::situation) == 0)
      lessons.push_back(older);
  entry.lessons = std::move(lessons);
  folder.write(name, encode_kernel_entry(entry), /*durable=*/false);
}

std::optional<core::KernelSpec> load_tuning(const CacheFolder &folder,
                                            const core::KernelSpec &wanted) {
  return folder.is_usable() ? records_in(folder).find(wanted) : std::nullopt;
}

void save_tuning(const core::KernelSpec &winner, BackendId searched) {
  try {
    const CacheFolder folder = CacheFolder::create(settings()->cache_dir);
    if (!folder.is_usable())
      core::fail(core::Fault::unavailable, "there is no usable cache folder");
    folder.write(tuning_file_name(winner.problem, winner.target, searched),
                 encode_tuning_record(winner), /*durable=*/true);
    // An older winner from the same back end would otherwise come first.
    const auto overall = records_in(folder).read(winner, BackendId::automatic);
    if (searched != BackendId::automatic && overall && overall->backend == searched)
      folder.remove(tuning_file_name(winner.problem, winner.target, BackendId::automatic));
  } catch (const core::Error &error) {
    log_warning("the tuned schedule '", winner.schedule, "' is not saved: ", error.what());
  }
}

std::vector<Listing> list() {
  const auto now = settings();
  const CacheFolder folder(now->cache_dir);
  std::vector<File> files = folder.files();
  std::erase_if(files,
                [](const File &file) { return file.name.starts_with(os::temporary_prefix); });
  std::ranges::sort(files, std::greater(), &File::used_unix_nanoseconds);
  std::vector<Listing> listings;
  for (const File &file : files) {
    Listing listing{.path = folder.path() / file.name,
                    .is_tuning_record = file.name.ends_with(tuning_extension),
                    .bytes = file.bytes,
                    .used_unix_seconds = file.used_unix_nanoseconds / nanoseconds_per_second};
    try {
      describe(listing, folder.read(file.name).value_or(""), now->target);
    } catch (const core::Error &) {
      listing.is_usable = false;
    }
    listings.push_back(std::move(listing));
  }
  return listings;
}

void clear(bool kernels, bool tuning_records) {
  const CacheFolder folder(settings()->cache_dir);
  for (const File &file : folder.files())
    if ((file.name.ends_with(tuning_extension) ? tuning_records : kernels) &&
        !folder.remove(file.name))
      os::fail_with_errno("cannot remove " + (folder.path() / file.name).string());
}

} // namespace reaxis::runtime::disk_cache
