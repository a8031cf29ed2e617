// One exported request, and the texts that make a C function of it.

#pragma once

#include "runtime/core/kernel/target.h"
#include "runtime/core/request/normalise.h"

namespace reaxis::compiler {

struct EntryPoint {
  std::string name;
  core::Request request;
  core::Program program;

  /// Whether it has the function `<name>_tasks`. Stages that share a workspace would need a
  /// barrier.
  bool has_tasks() const { return !has_workspace(); }
  /// Whether it takes a workspace, and has the function `<name>_workspace_bytes`.
  bool has_workspace() const { return program.has_workspace(); }
  /// The request takes the extents for which none of these is negative.
  std::vector<core::Formula> slacks() const;
};

/// The real and imaginary part of each factor of a call that has no alpha or beta.
std::vector<double> exported_factors(const core::Stage &stage);

/// The functions of `entry` in LLVM IR. `kernels` names the core::KernelFunction of each stage.
std::string write_entry_point(const EntryPoint &entry, std::span<const std::string> kernels,
                              const core::Target &target);

/// An LLVM module whose `i32 @cpu_check()` says whether the CPU runs code for `target`.
std::string write_cpu_check(const core::Target &target);

/// In C: of the function itself on a GPU, and of `<name>_workspace_bytes`.
std::string gpu_signature(const EntryPoint &entry);
std::string workspace_signature(const EntryPoint &entry);

std::string write_header(const std::string &library_name, std::span<const EntryPoint> entries,
                         const core::Target &target);

} // namespace reaxis::compiler
