#include "runtime/cache/kernel_slot.h"

#include "runtime/cache/disk_cache.h"
#include "runtime/cache/lessons.h"
#include "runtime/cache/memory_cache.h"
#include "runtime/process/report.h"
#include "runtime/process/settings.h"
#include "runtime/worker/compiler_client.h"

namespace reaxis::runtime {
namespace {

using core::BackendId;
using core::KernelSpec;
using core::Scope;

std::string memory_key(const KernelSpec &wanted, bool use_tuning) {
  return (use_tuning ? "K" : "k") + to_string(wanted.problem) + '\n' + to_string(wanted.target) +
         '\n' + to_string(wanted.backend) + '\n' + wanted.schedule;
}

/// Only a search tells that another back end is faster. Naming the default one here lets `auto` and
/// `mlir` share their kernels on disk.
KernelSpec with_default_backend(KernelSpec spec) {
  if (spec.backend == BackendId::automatic)
    spec.backend = BackendId::mlir;
  return spec;
}

} // namespace

KernelSlot::KernelSlot(std::string key, KernelSpec spec, const KernelSpec &wanted)
    : key_(std::move(key)), spec_(std::move(spec)), untuned_(with_default_backend(wanted)),
      takes_any_backend_(wanted.backend == BackendId::automatic) {}

KernelSlot::~KernelSlot() { delete code_.load(); }

std::optional<core::Error> KernelSlot::failure() const {
  return code() ? std::nullopt : failure_.error();
}

std::shared_ptr<KernelSlot> KernelSlot::remember(const std::shared_ptr<KernelSlot> &slot) {
  const std::string &key = slot->key_;
  const size_t bytes =
      sizeof(KernelSlot) + key.size() + 2 * slot->spec_.problem.loops.size() * sizeof(core::Loop);
  return memory_cache::insert(key, slot, int64_t(bytes));
}

KernelSlot::Found KernelSlot::find(const KernelSpec &wanted, bool use_tuning) {
  lessons::save(); // Before a new entry evicts the kernel that they are about.
  use_tuning &= wanted.schedule.empty();
  std::string key = memory_key(wanted, use_tuning);
  auto slot = memory_cache::find<KernelSlot>(key);
  if (slot && slot->code()) {
    ++counters.memory_hits;
    return {std::move(slot), true};
  }
  if (!slot) {
    const auto tuned = use_tuning
                           ? disk_cache::load_tuning(CacheFolder(settings()->cache_dir), wanted)
                           : std::nullopt;
    slot = remember(std::make_shared<KernelSlot>(
        std::move(key), tuned.value_or(with_default_backend(wanted)), wanted));
  }
  slot->load_from_disk();
  if (!slot->code())
    ++counters.misses;
  return {std::move(slot)};
}

std::shared_ptr<KernelSlot> KernelSlot::adopt(const KernelSpec &wanted,
                                              const core::Kernel &kernel) {
  const KernelSpec winner{wanted.problem, wanted.target, kernel.backend, kernel.schedule};
  disk_cache::save(winner, kernel);
  disk_cache::save_tuning(winner, wanted.backend);
  log_info("tuned ", to_string(winner.problem), ": ", winner.schedule);

  for (const BackendId affected : {BackendId::automatic, winner.backend})
    memory_cache::erase(memory_key({wanted.problem, wanted.target, affected}, true));
  auto slot = std::make_shared<KernelSlot>(memory_key(wanted, true), winner, wanted);
  remember(slot);
  slot->publish(kernel, false);
  return slot;
}

void KernelSlot::settle(Scope scope) {
  if (is_settled(scope))
    return;
  CompilerTurn turn;
  // While this thread waited, another thread or process may have done the work.
  if (!is_settled(scope))
    load_from_disk();
  if (is_settled(scope))
    return;
  const auto start = Failure::Clock::now();
  try {
    publish(compile(turn, scope), false);
  } catch (const core::Error &error) {
    give_up(error, Failure::Clock::now() - start);
  }
}

void KernelSlot::load_from_disk() {
  if (const auto entry = disk_cache::load(CacheFolder(settings()->cache_dir), spec_)) {
    counters.disk_hits += code() ? 0 : 1;
    publish(entry->kernel, true, entry->lessons);
  }
}

core::Kernel KernelSlot::compile(CompilerTurn &turn, Scope scope) const {
  const auto compile_and_save = [&](const KernelSpec &spec) {
    const bool completes = code() != nullptr;
    core::Kernel kernel = completes ? turn.complete(spec, scope) : turn.compile(spec, scope);
    log_info(completes ? "completed " : "compiled ", to_string(spec.problem), ": ",
             kernel.schedule);
    disk_cache::save(spec, kernel);
    return kernel;
  };
  try {
    return compile_and_save(spec_);
  } catch (const core::Error &error) {
    if (!follows_record())
      throw;
    log_warning("ignoring the tuning record for ", to_string(spec_.problem), ": ", error.what());
    const auto entry = disk_cache::load(CacheFolder(settings()->cache_dir), untuned_);
    scope = Scope::all;
    core::Kernel kernel =
        entry && entry->kernel.scope == scope ? entry->kernel : compile_and_save(untuned_);
    // This build will always refuse the record, so later processes need not ask it again.
    if (error.fault() == core::Fault::input && kernel.backend == spec_.backend)
      disk_cache::save(spec_, kernel);
    return kernel;
  }
}

std::unique_ptr<Code> KernelSlot::make_code(const core::Kernel &kernel, bool from_disk) const {
  std::unique_ptr<Code> made(new Code{.backend = kernel.backend,
                                      .schedules = kernel.alternatives,
                                      .image_bytes = kernel.image.size(),
                                      .from_disk = from_disk,
                                      .does_arithmetic = spec_.problem.epilogue.has_value(),
                                      .scope = kernel.scope});
  made->schedules.insert(made->schedules.begin(), kernel.schedule);
  if (spec_.target.is_gpu()) {
    made->on_gpu.emplace(spec_, kernel);
    return made;
  }
  made->executable.emplace(kernel);
  if (spec_.problem.symbol_count() > 0)
    for (const std::string &schedule : made->schedules)
      made->reaches.emplace_back(spec_.problem, core::parse_schedule(schedule, spec_.problem));
  return made;
}

void KernelSlot::publish(const core::Kernel &kernel, bool from_disk,
                         std::span<const Lesson> stored) {
  if (holds(kernel.scope))
    return;
  try {
    std::unique_ptr<Code> made = make_code(kernel, from_disk);
    size_t bytes = (made->executable ? made->executable->mapped_bytes() : kernel.image.size()) +
                   sizeof(Code) + made->schedules.size() * kernel.schedule.size();
    if (!kernel.alternatives.empty()) {
      made->learner = std::make_shared<Learner>(spec_, kernel, takes_any_backend_, stored);
      lessons::watch(spec_, made->learner);
      bytes += sizeof(Learner);
    }
    const Code *before = nullptr;
    while (!code_.compare_exchange_strong(before, made.get()))
      if (kernel.scope <= before->scope)
        return;
    if (before)
      replaced_[size_t(before->scope)].reset(before);
    const std::optional<os::ExecutableKernel> &executable = made.release()->executable;
    memory_cache::charge(key_, this, int64_t(bytes));
    if (executable && settings()->perf_map)
      add_to_perf_map(executable->address(), kernel.image.size(),
                      "reaxis " + to_string(spec_.problem));
  } catch (const core::Error &error) {
    give_up(error);
  }
}

void KernelSlot::give_up(const core::Error &error, Failure::Clock::duration spent) {
  if (failure_.record(error, spent))
    log_warning(code() ? "no alternative schedules for " : "no compiled kernel for ",
                to_string(spec_.problem), ": ", error.what());
}

} // namespace reaxis::runtime
