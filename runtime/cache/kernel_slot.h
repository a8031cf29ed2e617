#pragma once

#include "runtime/cache/failure.h"
#include "runtime/cache/reach.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/cuda/launch.h"
#include "runtime/learning/learner.h"
#include "runtime/os/executable_kernel.h"

#include <atomic>
#include <memory>

namespace reaxis::runtime {

class CompilerTurn;

/// A compiled kernel, ready to call.
struct Code {
  // It has one of these, as its Target is.
  std::optional<os::ExecutableKernel> executable;
  std::optional<cuda::CompiledKernel> on_gpu;
  core::BackendId backend;
  std::vector<std::string> schedules; ///< For each choice.
  size_t image_bytes;
  bool from_disk;
  bool does_arithmetic;
  core::Scope scope;
  std::shared_ptr<Learner> learner; ///< Null if there is nothing to choose.
  std::vector<Reach> reaches;       ///< For each choice, if the Problem has `?` extents.
};

/// The place of one kernel, which all plans that want it share through the memory cache.
///
/// A slot starts empty and settles on its code, or on the reason why there is none. Plans read it
/// without a lock, so they move to the compiled kernel at their next call. Code of a wider scope
/// may replace it, and it then lives on for the calls that are in it. A refusal of the request is
/// final; any other failure lapses, and the slot is then tried again.
class KernelSlot {
public:
  struct Found {
    std::shared_ptr<KernelSlot> slot;
    bool from_memory = false;
  };

  /// Looks in memory and on disk, but does not compile. With `use_tuning`, a tuning record supplies
  /// the schedule that `wanted` leaves open.
  static Found find(const core::KernelSpec &wanted, bool use_tuning);
  /// Records the schedule of `kernel`, which won a search, and returns a slot that holds it.
  static std::shared_ptr<KernelSlot> adopt(const core::KernelSpec &wanted,
                                           const core::Kernel &kernel);

  KernelSlot(std::string key, core::KernelSpec spec, const core::KernelSpec &wanted);
  ~KernelSlot();

  /// Returns once the slot is settled. However many threads call it, one compiles.
  void settle(core::Scope scope);

  const Code *code() const { return code_.load(std::memory_order_acquire); }
  /// Why the latest attempt failed, while there is no code.
  std::optional<core::Error> failure() const;
  bool holds(core::Scope scope) const {
    const Code *now = code();
    return now && now->scope >= scope;
  }
  bool is_settled(core::Scope scope) const { return holds(scope) || failure_.holds(); }
  bool follows_record() const { return spec_ != untuned_; }

  /// Whether the background queue has it. Changed by that queue alone.
  std::atomic<bool> queued = false;

private:
  static std::shared_ptr<KernelSlot> remember(const std::shared_ptr<KernelSlot> &slot);

  void load_from_disk();
  core::Kernel compile(CompilerTurn &turn, core::Scope scope) const;
  std::unique_ptr<Code> make_code(const core::Kernel &kernel, bool from_disk) const;
  void publish(const core::Kernel &kernel, bool from_disk, std::span<const Lesson> stored = {});
  void give_up(const core::Error &error, Failure::Clock::duration spent = {});

  std::atomic<const Code *> code_ = nullptr;
  std::array<std::unique_ptr<const Code>, size_t(core::Scope::all)> replaced_; ///< By scope.
  Failure failure_;
  const std::string key_;
  const core::KernelSpec spec_;
  const core::KernelSpec untuned_; ///< What `spec_` would be without a tuning record.
  const bool takes_any_backend_;
};

} // namespace reaxis::runtime
