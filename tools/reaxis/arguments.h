// Arguments that several subcommands share.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/cuda/driver/device.h"
#include "tools/measure/case_file.h"
#include "tools/reaxis/command.h"

#include <reaxis/reaxis.hpp>

namespace reaxis::cli {

/// --inverse and --adjoint.
struct Direction {
  bool inverse = false;
  bool adjoint = false;

  void add_to(Command &command);
  bool is_forward() const { return !inverse && !adjoint; }
  core::Request apply(const core::Request &forward) const;
};

/// --backend, and where they apply --device, --schedule and --ignore-tuning.
struct KernelChoice {
  std::string backend = "auto";
  std::string device = "cpu";
  std::string schedule; ///< Its text, or the name of a file.
  bool ignore_tuning = false;
  Argument backend_argument, schedule_argument, ignore_tuning_argument;

  void add_backend_to(Command &command);
  void add_schedule_to(Command &command);
  /// Both of those.
  void add_to(Command &command);
  void add_device_to(Command &command);
  /// Null for the CPU. Throws if there is no such GPU.
  const cuda::Device *gpu() const;
  /// That of the device.
  core::Target target() const;
  /// With the schedule's text, if a file holds it. Throws if that suits none of `cases` on
  /// `target`, which is by default the device's.
  Options options(std::span<const measure::Case> cases,
                  const std::optional<core::Target> &target = {}) const;
};

/// A request, a case file or random cases, in one direction and perhaps filtered.
struct CaseSelection {
  std::string source;
  int64_t random_count = 0;
  int64_t seed = 1;
  std::string filter;
  Direction direction;

  void add_to(Command &command);
  /// Also offers --random and --seed.
  void add_with_random_to(Command &command);
  /// At least one case.
  std::vector<measure::Case> load() const;

private:
  Argument add_source_to(Command &command);

  Argument seed_argument_;
};

/// --threads, where 0 stands for every usable CPU.
void add_threads(Command &command, int64_t &threads);
/// --format, for a Report.
void add_format(Command &command, std::string &format);
/// --target, which `target_named` reads.
Argument add_target(Command &command, std::string &target);
core::Target target_named(const std::string &text);

/// What plans compile for: this machine, unless REAXIS_TARGET says otherwise. Throws if that is
/// not a target that this machine runs.
core::Target configured_target();

/// A plan that gets no kernel for its schedule may carry on with the generic one.
void warn_if_not_followed(const Options &options, std::span<const StageInfo> stages);
/// Warns if --extents has values beyond the first `used_count`.
void warn_about_spare_extents(std::span<const int64_t> extents, size_t used_count);

std::string to_string(Backend backend);

} // namespace reaxis::cli
