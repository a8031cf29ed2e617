#include "runtime/os/executable_kernel.h"

#include "runtime/core/support/error.h"
#include "runtime/os/file.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace reaxis::os {

ExecutableKernel::ExecutableKernel(const core::Kernel &kernel) : stack_bytes_(kernel.stack_bytes) {
  if (kernel.entry_offset >= kernel.image.size())
    core::fail(core::Fault::internal, "the entry point ", kernel.entry_offset,
               " lies outside a kernel image of ", kernel.image.size(), " bytes");

  const auto page_bytes = size_t(sysconf(_SC_PAGESIZE));
  mapped_bytes_ = (kernel.image.size() + page_bytes - 1) / page_bytes * page_bytes;
  pages_ = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages_ == MAP_FAILED)
    fail_with_errno("cannot map memory for a kernel");

  auto *code = static_cast<char *>(pages_);
  std::memcpy(code, kernel.image.data(), kernel.image.size());
  __builtin___clear_cache(code, code + kernel.image.size());
  if (mprotect(pages_, mapped_bytes_, PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    munmap(pages_, mapped_bytes_);
    fail_with_errno("the system refuses executable memory", error);
  }
  function_ = reinterpret_cast<core::KernelFunction>(code + kernel.entry_offset);
}

ExecutableKernel::~ExecutableKernel() { munmap(pages_, mapped_bytes_); }

} // namespace reaxis::os
