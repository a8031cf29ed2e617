#include "runtime/cuda/images.h"

#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/support/error.h"
#include "runtime/process/sync.h"

#include <unordered_map>
#include <utility>

namespace reaxis::cuda {
namespace {

constexpr size_t most_images = 4096;
constexpr Status invalid_ptx = 218, unsupported_ptx_version = 222;

/// The images that have been loaded, by their PTX.
struct Registry {
  runtime::StateMutex mutex;
  std::unordered_map<std::string_view, std::shared_ptr<const Image>> images;
  /// Those that were loaded while an equal one was.
  std::vector<std::shared_ptr<const Image>> twins;
  std::atomic<size_t> size = 0;
};
Registry &registry = *new Registry;

void load_into(LoadedModule &module, const Driver &calls, const std::string &ptx,
               std::span<const std::string> entries) {
  const RelaxedCapture relaxed(calls);
  std::array<char, 2048> log{};
  JitOption options[] = {JitOption::error_log, JitOption::error_log_bytes};
  void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
  const Status status =
      calls.load_module.unchecked(&module.handle, ptx.c_str(), 2, options, values);
  try {
    if (status != 0)
      fail_in(calls.load_module.name, status, log.data());
  } catch (const core::Error &error) {
    if (status != invalid_ptx && status != unsupported_ptx_version)
      throw;
    module.refusal = error.what();
    return;
  }
  // A driver that loads lazily does so now, and not in a later launch.
  for (const std::string &entry : entries)
    calls.get_function(&module.functions.emplace_back(), module.handle, entry.c_str());
  if (entries.empty())
    calls.get_global(&module.data, nullptr, module.handle, core::gpu::data_name);
}

bool is_unused(const std::shared_ptr<const Image> &image, const LoadedModule *modules) {
  for (; modules; modules = modules->next.get())
    if (modules->was_captured)
      return false;
  return image.use_count() == 1;
}

} // namespace

std::shared_ptr<const Image> Image::of(std::string ptx, std::vector<std::string> entries) {
  {
    const std::lock_guard lock(registry.mutex);
    if (const auto found = registry.images.find(ptx); found != registry.images.end())
      return found->second;
  }
  return std::make_shared<Image>(std::move(ptx), std::move(entries));
}

std::shared_ptr<const Image> Image::of_data(std::span<const std::byte> bytes) {
  return of(core::gpu::empty_ptx() + core::gpu::data_as_ptx(bytes), {});
}

const LoadedModule *Image::find(uint64_t context_id) const {
  const LoadedModule *module = modules_.load(std::memory_order_acquire);
  while (module && module->context_id != context_id)
    module = module->next.get();
  return module;
}

const LoadedModule &Image::load(const CurrentDevice &current, uint64_t context_id) const {
  const LoadedModule *module = find(context_id);
  if (!module) {
    // Two threads may both get here. Each keeps its module, as neither may unload.
    std::unique_ptr<LoadedModule> made(new LoadedModule{current.device, context_id});
    load_into(*made, current.calls, ptx_, entries_);
    const std::lock_guard lock(registry.mutex);
    if (!modules_.load() && !registry.images.try_emplace(ptx_, shared_from_this()).second)
      registry.twins.push_back(shared_from_this());
    registry.size = registry.images.size() + registry.twins.size();
    made->next.reset(modules_.load());
    modules_ = module = made.release();
  }
  if (!module->refusal.empty())
    core::fail(core::Fault::unavailable, module->refusal);
  return *module;
}

bool are_modules_full() { return registry.size.load(std::memory_order_relaxed) >= most_images; }

void unload_unused() {
  if (!is_driver_open())
    return;
  std::vector<std::shared_ptr<const Image>> unused;
  {
    const std::lock_guard lock(registry.mutex);
    const auto take = [&](const std::shared_ptr<const Image> &image) {
      if (!is_unused(image, image->modules_))
        return false;
      unused.push_back(image);
      return true;
    };
    std::erase_if(registry.images, [&](const auto &entry) { return take(entry.second); });
    std::erase_if(registry.twins, take);
    registry.size = registry.images.size() + registry.twins.size();
  }
  std::vector<const Device *> idle;
  for (const std::shared_ptr<const Image> &image : unused) {
    for (const LoadedModule *module = image->modules_; module; module = module->next.get()) {
      const CurrentDevice current(module->device);
      if (std::ranges::count(idle, &module->device) == 0) {
        current.calls.synchronise_context();
        idle.push_back(&module->device);
      }
      if (module->handle && module->context_id == current.context_id())
        current.calls.unload_module(module->handle);
    }
  }
}

} // namespace reaxis::cuda
