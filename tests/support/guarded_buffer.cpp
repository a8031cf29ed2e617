#include "tests/support/guarded_buffer.h"

#include <cerrno>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace reaxis::test {
namespace {

const int64_t page_bytes = sysconf(_SC_PAGESIZE);

void protect(std::span<std::byte> pages, int access) {
  if (!pages.empty() && mprotect(pages.data(), pages.size(), access) != 0)
    throw std::system_error(errno, std::generic_category(), "mprotect");
}

} // namespace

GuardedBuffer::GuardedBuffer(int64_t bytes, Placement placement) {
  const size_t usable = (bytes + placement.gap_bytes + page_bytes - 1) / page_bytes * page_bytes;
  void *mapping = mmap(nullptr, usable + 2 * page_bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "mmap");
  pages_ = {static_cast<std::byte *>(mapping) + page_bytes, usable};
  protect(pages_, PROT_READ | PROT_WRITE);
  bytes_ = pages_.subspan(placement.against == Placement::Against::front
                              ? placement.gap_bytes
                              : usable - placement.gap_bytes - bytes,
                          bytes);
}

GuardedBuffer::~GuardedBuffer() {
  munmap(pages_.data() - page_bytes, pages_.size() + 2 * page_bytes);
}

void GuardedBuffer::make_read_only() const { protect(pages_, PROT_READ); }

} // namespace reaxis::test
