// The two kinds of file in a cache folder. Each `decode` throws if its file is damaged or of
// another version.

#pragma once

#include "runtime/core/kernel.h"

#include <functional>

namespace reaxis::runtime {

inline constexpr std::string_view kernel_extension = ".kernel";
inline constexpr std::string_view tuning_extension = ".tuning";

struct KernelEntry {
  core::KernelSpec spec;
  std::string build_id;
  core::Kernel kernel;
};

/// For this build of the compiler.
std::string kernel_file_name(const core::KernelSpec &spec);
std::string encode_kernel_entry(const KernelEntry &entry);
KernelEntry decode_kernel_entry(std::string_view bytes);

/// A tuning record is the spec that won a search. It holds no code and outlives the compiler's
/// build. Each back end has its own, and `automatic` has the winner among them.
std::string tuning_file_name(const core::Problem &problem, const core::Target &target,
                             core::Backend searched);
std::string encode_tuning_record(const core::KernelSpec &winner);
core::KernelSpec decode_tuning_record(std::string_view bytes);

/// The winner that a plan for the back end `wanted` follows. `read(searched)` gives the winner of
/// one search for the plan's problem and target, if there is a record of it.
std::optional<core::KernelSpec>
choose_tuning_record(core::Backend wanted,
                     const std::function<std::optional<core::KernelSpec>(core::Backend)> &read);

} // namespace reaxis::runtime
