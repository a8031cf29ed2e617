// There are three ways to write an output:
//
//     as a stream      a device, a pipe, or a descriptor that the command was given
//     by replacing     a draft is written beside the file, and renamed over it
//     in place         where no draft can stand in: the file has other names or another owner, say.
//                      The draft is then copied into it.

#include "tools/reaxis/files/output_file.h"

#include "runtime/core/support/error.h"
#include "runtime/os/file.h"
#include "tools/reaxis/files/held_signals.h"

#include <charconv>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <list>
#include <map>
#include <set>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace reaxis::cli {
namespace {

namespace fs = std::filesystem;
using os::Descriptor;

/// A link in /proc stands for an open file, whatever name it shows.
bool is_in_proc(const fs::path &path) {
  struct statfs system{};
  return statfs((path.parent_path() / ".").c_str(), &system) == 0 &&
         system.f_type == PROC_SUPER_MAGIC;
}

fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;
  std::error_code error;
  for (int links = 0; links < max_links && fs::is_symlink(path, error) && !is_in_proc(path);
       ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

/// The descriptor of this process that `path` stands for, as `-` and `/dev/stdout` do for 1.
std::optional<int> descriptor_named(const fs::path &path) {
  if (path == "-")
    return STDOUT_FILENO;
  const fs::path target = follow_links(path);
  const std::string name = target.filename();
  std::error_code ignored;
  int number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (name == std::to_string(number) &&
      fs::equivalent(target.parent_path() / ".", "/proc/self/fd", ignored))
    return number;
  return std::nullopt;
}

/// A copy shares its position, so that `>> log` appends. What is closed on exec was not inherited:
/// it is one of the library's own, which has taken a number that the shell left free.
Descriptor copy_inherited(int number) {
  if (fcntl(number, F_GETFD) == 0)
    return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 0));
  errno = EBADF;
  return Descriptor();
}

/// Access control lists and security labels are among these.
std::map<std::string, std::string> extended_attributes(const Descriptor &file) {
  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(file.get(), names.data(), names.size()), 0));
  std::map<std::string, std::string> attributes;
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, '\0');) {
    const ssize_t bytes = fgetxattr(file.get(), name.c_str(), value.data(), value.size());
    attributes[name] = value.substr(0, std::max<ssize_t>(bytes, 0));
  }
  return attributes;
}

class OutputFile {
public:
  /// Opens what is there already, which tells whether it may be written, and changes nothing.
  explicit OutputFile(const Output &output) : output_(output) {
    if (output.path.empty())
      core::fail(core::Fault::input, "the name of an output is empty");
    const std::optional<int> number = descriptor_named(output.path);
    const bool is_open_file = number || is_in_proc(follow_links(output.path));
    const int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC | (is_open_file ? O_APPEND : 0);
    existing_ = number ? copy_inherited(*number) : Descriptor(open(output.path.c_str(), flags));
    check(existing_ ? fstat(existing_.get(), &status_) == 0 : errno == ENOENT && !is_open_file);
    is_stream_ = is_open_file || (existing_ && !S_ISREG(status_.st_mode));
  }

  bool is_stream() const { return is_stream_; }

  void write_as_stream() const {
    Sink sink(existing_, failure());
    output_.make(sink);
  }

  /// Does all that is likely to fail, and leaves the file as it is.
  void prepare(const HeldSignals &signals) {
    if (os::exceeds_size_limit(output_.bytes))
      fail(EFBIG);
    draft_.emplace(follow_links(output_.path), existing_ ? 0600 : 0666);
    is_replaced_ = !existing_ || draft_stands_in();
    if (existing_ && !draft_->file())
      draft_.emplace(fs::temp_directory_path() / "draft", 0600);
    check(bool(draft_->file()));
    Sink sink(draft_->file(), failure(), &signals);
    output_.make(sink);
    if (is_replaced_)
      check(fdatasync(draft_->file().get()) == 0);
    else
      reserve_space();
  }

  void commit() {
    if (is_replaced_) {
      if (draft_->put_in_place())
        return;
      // A file that is mounted, as into a container, cannot be replaced.
      check(existing_ && errno == EBUSY);
      reserve_space();
    }
    const auto bytes = off_t(output_.bytes);
    for (off_t copied = 0; copied < bytes;)
      check(sendfile(existing_.get(), draft_->file().get(), &copied, bytes - copied) > 0);
    check(ftruncate(existing_.get(), bytes) == 0 && fdatasync(existing_.get()) == 0);
  }

private:
  /// Makes the draft like the existing file in all but its contents, if that can be done.
  bool draft_stands_in() const {
    const Descriptor &draft = draft_->file();
    return draft && status_.st_nlink == 1 &&
           fchown(draft.get(), status_.st_uid, status_.st_gid) == 0 &&
           fchmod(draft.get(), status_.st_mode & ALLPERMS) == 0 &&
           extended_attributes(draft) == extended_attributes(existing_);
  }

  void reserve_space() const {
    if (fallocate(existing_.get(), FALLOC_FL_KEEP_SIZE, 0, off_t(output_.bytes)) == 0 ||
        errno == EOPNOTSUPP)
      return;
    const int error = errno;
    // This gives back whatever was reserved past the end.
    check(ftruncate(existing_.get(), status_.st_size) == 0);
    fail(error);
  }

  void check(bool succeeded) const {
    if (!succeeded)
      fail(errno);
  }

  std::string failure() const {
    return "cannot write " + (output_.path == "-" ? "to standard output" : output_.path.string());
  }
  [[noreturn]] void fail(int error) const { os::fail_with_errno(failure(), error); }

  const Output &output_;
  Descriptor existing_;
  struct stat status_{}; ///< Of the existing file.
  bool is_stream_ = false, is_replaced_ = false;
  std::optional<os::DraftFile> draft_;
};

} // namespace

Output::Output(fs::path path, const std::vector<std::string_view> &pieces)
    : path(std::move(path)), make([pieces](Sink &sink) {
        for (const std::string_view piece : pieces)
          sink.write(piece);
      }) {
  for (const std::string_view piece : pieces)
    bytes += piece.size();
}

void write_outputs(const std::vector<Output> &outputs) {
  // Declared first, so that a signal ends the process only once the drafts are gone.
  std::optional<HeldSignals> signals;
  std::list<OutputFile> files;
  std::set<fs::path> places;
  for (const Output &output : outputs) {
    // A stream may block for ever, and its reader may open the next only once this one is closed.
    if (files.emplace_back(output).is_stream()) {
      files.back().write_as_stream();
      files.pop_back();
    } else if (!places.insert(fs::weakly_canonical(fs::absolute(output.path))).second) {
      core::fail(core::Fault::input, "two outputs would go to ", output.path.string());
    }
  }
  signals.emplace();
  for (OutputFile &file : files)
    file.prepare(*signals);
  signals->check();
  for (OutputFile &file : files)
    file.commit();
}

bool is_standard_output(const fs::path &path) { return descriptor_named(path) == STDOUT_FILENO; }

} // namespace reaxis::cli
