// Ahead-of-time export: kernels as an object that needs nothing else, and a C header for it.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/request.h"

#include <functional>

namespace reaxis::compiler {

struct NamedRequest {
  std::string name; ///< Of its function.
  core::Request request;
};

struct ExportedKernels {
  std::vector<std::byte> object;
  std::string header;
  std::string ptx, source; ///< For a GPU, in place of the object. The C holds the PTX too.
};

/// May give a kernel another back end or a schedule, for the same problem and target.
using ReviseSpec = std::function<core::KernelSpec(const core::KernelSpec &)>;

/// Exports each request, its inverse and its adjoint where it has them, and the check
/// `<library_name>_supported`. Every name must be a C identifier that a program may define.
ExportedKernels export_kernels(const std::string &library_name,
                               std::span<const NamedRequest> requests, const core::Target &target,
                               core::BackendId backend = core::BackendId::automatic,
                               const ReviseSpec &revise = std::identity());

} // namespace reaxis::compiler
