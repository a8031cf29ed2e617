// The two kinds of file in a cache folder. Each `decode` throws if its file is damaged or of
// another version.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/support/error.h"
#include "runtime/format/lesson.h"

#include <functional>

namespace reaxis::runtime {

inline constexpr std::string_view kernel_extension = ".kernel";
inline constexpr std::string_view tuning_extension = ".tuning";

struct KernelEntry {
  core::KernelSpec spec;
  std::string build_id;
  core::Kernel kernel;
  std::vector<Lesson> lessons; ///< The latest first.
};

/// For this build of the compiler.
std::string kernel_file_name(const core::KernelSpec &spec);
std::string encode_kernel_entry(const KernelEntry &entry);
KernelEntry decode_kernel_entry(std::string_view bytes);

/// A tuning record is the spec that won a search. It holds no code and outlives the compiler's
/// build. Each back end has its own, and `automatic` has the winner among them.
std::string tuning_file_name(const core::Problem &problem, const core::Target &target,
                             core::BackendId searched);
std::string encode_tuning_record(core::KernelSpec winner);
core::KernelSpec decode_tuning_record(std::string_view bytes);

/// The tuning records of a folder. One fits a spec if it has its Problem and its tuning key.
struct TuningRecords {
  /// `wanted` with the back end and the schedule that a plan for it follows, if any record has
  /// them.
  std::optional<core::KernelSpec> find(const core::KernelSpec &wanted) const;
  /// The same from the record of one search.
  std::optional<core::KernelSpec> read(const core::KernelSpec &wanted,
                                       core::BackendId searched) const;

  std::function<std::optional<std::string>(const std::string &name)> read_file;
  /// Hears of a file that is damaged or does not fit. It may be empty.
  std::function<void(const std::string &name, const core::Error &)> on_misfit;
};

} // namespace reaxis::runtime
