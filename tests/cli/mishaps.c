// Preloaded into the command, this makes things go wrong at an exact moment. Variables choose what:
//
//     MISHAP_SIGNAL=N        that signal arrives during the first large write
//     MISHAP_LATE_SIGNAL=N   that signal arrives while a draft is copied into its place
//     MISHAP_FULL_DISK       large writes and reservations find no space
//     MISHAP_NAMED_FILES     the file system has no files without a name, as with NFS

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { large_bytes = 1 << 20 };

static void raise_if_set(const char *variable) {
  const char *number = getenv(variable);
  if (number)
    kill(getpid(), (int)strtol(number, NULL, 10));
}

ssize_t write(int file, const void *bytes, size_t count) {
  if (count < large_bytes)
    return syscall(SYS_write, file, bytes, count);
  if (getenv("MISHAP_FULL_DISK")) {
    errno = ENOSPC;
    return -1;
  }
  const ssize_t written = syscall(SYS_write, file, bytes, count / 2);
  raise_if_set("MISHAP_SIGNAL");
  return written;
}

ssize_t sendfile(int to, int from, off_t *offset, size_t count) {
  const ssize_t copied = syscall(SYS_sendfile, to, from, offset, (count + 1) / 2);
  raise_if_set("MISHAP_LATE_SIGNAL");
  return copied;
}

int fallocate(int file, int mode, off_t offset, off_t count) {
  if (!getenv("MISHAP_FULL_DISK"))
    return (int)syscall(SYS_fallocate, file, mode, offset, count);
  errno = ENOSPC;
  return -1;
}

int open(const char *path, int flags, ...) {
  const int is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (is_unnamed && getenv("MISHAP_NAMED_FILES")) {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = is_unnamed || (flags & O_CREAT) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}
