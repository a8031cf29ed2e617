// The functions of NVIDIA's driver that Reaxis, its exported code and its tests call.

#include "tests/cuda/driver/state.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <utility>

using namespace reaxis::test::gpu;

namespace {

constexpr int own_version = 13000;

Module *load(const char *ptx, const Context *context, char *log, size_t log_bytes) {
  try {
    auto module = std::make_shared<Module>(Module{context, parse_ptx(ptx)});
    if (std::exchange(state.refuses_module, false))
      throw Fault("it was told to refuse");
    if (context && module->program.capability > capabilities[context->device])
      throw Fault("the PTX is for a later GPU");
    return (state.modules[module.get()] = module).get();
  } catch (const std::exception &error) {
    if (log)
      std::snprintf(log, log_bytes, "%s", error.what());
    else
      std::fprintf(stderr, "test driver: %s\n", error.what());
    throw Status(invalid_ptx);
  }
}

const std::shared_ptr<Module> &find_module(Module *handle) {
  if (!state.modules.contains(handle) || (handle->context && handle->context != &State::context()))
    throw Status(invalid_handle);
  return state.modules.at(handle);
}

uint64_t allocate(size_t bytes, int device) {
  if (bytes == 0)
    throw Status(invalid_value);
  return state.memory.allocate(state.memory.reserve(bytes), bytes, device).address;
}

void check_device(int device) {
  if (device < 0 || device >= std::ssize(capabilities))
    throw Status(invalid_device);
}

} // namespace

extern "C" {

Status cuInit(unsigned) {
  if (const char *visible = std::getenv("CUDA_VISIBLE_DEVICES"); visible && *visible == '\0')
    return no_device;
  static const pid_t first = state.process = getpid();
  return first == getpid() ? success : not_initialised;
}

Status cuDriverGetVersion(int *version) {
  *version = own_version;
  return success;
}

/// A later version would give some of them other arguments.
Status cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t, int *) {
  Dl_info self{};
  dladdr(&own_version, &self);
  void *library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  *function = dlsym(library, (std::string(name) + "_v2").c_str());
  *function = *function ? *function : dlsym(library, name);
  return version < own_version && *function ? success : not_found;
}

Status cuGetErrorName(Status status, const char **name) {
  *name = status == invalid_ptx           ? "CUDA_ERROR_INVALID_PTX"
          : status == illegal_address     ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : status == invalid_handle      ? "CUDA_ERROR_INVALID_HANDLE"
          : status == invalid_context     ? "CUDA_ERROR_INVALID_CONTEXT"
          : status == capture_unsupported ? "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"
                                          : nullptr;
  return *name ? success : invalid_value;
}

Status cuDeviceGetCount(int *count) {
  return guarded([&] { *count = std::size(capabilities); });
}

Status cuDeviceGet(int *device, int index) {
  return guarded([&] { check_device(*device = index); });
}

Status cuDeviceGetName(char *name, int bytes, int device) {
  return guarded([&] { std::snprintf(name, bytes, "Reaxis test driver %d", device); });
}

Status cuDeviceGetAttribute(int *value, int attribute, int device) {
  return guarded([&] {
    check_device(device);
    const std::map<int, int> known = {
        {38, 16 << 10}, {75, capabilities[device] / 10}, {76, capabilities[device] % 10}};
    if (!known.contains(attribute))
      throw Status(invalid_value);
    *value = known.at(attribute);
  });
}

Status cuDevicePrimaryCtxRetain(Context **context, int device) {
  return guarded([&] {
    check_device(device);
    *context = &state.contexts[device];
  });
}

Status cuCtxGetCurrent(Context **context) {
  return guarded([&] { *context = context_stack.empty() ? nullptr : context_stack.back(); });
}

Status cuCtxPushCurrent_v2(Context *context) {
  return guarded([&] { context_stack.push_back(context); });
}

/// Unlike the rest, it works after a fault.
Status cuCtxPopCurrent_v2(Context **context) {
  if (context_stack.empty())
    return invalid_context;
  *context = context_stack.back();
  context_stack.pop_back();
  return success;
}

Status cuCtxGetId(Context *context, unsigned long long *id) {
  return guarded([&] { *id = 100 + context->device; });
}

Status cuCtxSynchronize() {
  return guarded([] { state.drain_context(); });
}

Status cuModuleLoadDataEx(Module **module, const char *ptx, unsigned count, const int *options,
                          void **values) {
  return guarded([&] {
    state.check_safe_under_capture("cuModuleLoadDataEx");
    const auto value_of = [&](int option) {
      const int *found = std::find(options, options + count, option);
      return found == options + count ? nullptr : values[found - options];
    };
    *module = load(ptx, &State::context(), static_cast<char *>(value_of(5)), size_t(value_of(6)));
  });
}

Status cuLibraryLoadData(Module **library, const char *ptx, void *, void *, unsigned, void *,
                         void *, unsigned) {
  return guarded([&] { *library = load(ptx, nullptr, nullptr, 0); });
}

Status cuModuleGetFunction(Function **function, Module *module, const char *name) {
  return guarded([&] {
    const auto &kernels = find_module(module)->program.kernels;
    if (!kernels.contains(name))
      throw Status(not_found);
    *function = &state.functions.emplace_back(Function{&kernels.at(name), find_module(module)});
  });
}

Status cuLibraryGetKernel(Function **kernel, Module *library, const char *name) {
  return cuModuleGetFunction(kernel, library, name);
}

Status cuModuleGetGlobal_v2(uint64_t *address, size_t *, Module *module, const char *name) {
  return guarded([&] { *address = state.find_global(*find_module(module), name); });
}

Status cuLibraryGetGlobal(uint64_t *address, size_t *bytes, Module *library, const char *name) {
  return cuModuleGetGlobal_v2(address, bytes, library, name);
}

Status cuModuleUnload(Module *module) {
  return guarded([&] {
    state.check_safe_under_capture("cuModuleUnload", true);
    for (const auto &[name, address] : find_module(module)->globals)
      state.memory.free(address);
    state.modules.erase(module);
  });
}

Status cuLibraryUnload(Module *library) { return cuModuleUnload(library); }

Status cuLaunchKernel(Function *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                      unsigned threads, unsigned threads_y, unsigned threads_z,
                      unsigned shared_bytes, void *stream, void **arguments, void **extra) {
  return guarded([&] {
    const Module &module = *find_module(function->module.lock().get());
    const Kernel &kernel = *function->kernel;
    const int device = State::context().device;
    if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > kernel.most_threads ||
        blocks_y * blocks_z * threads_y * threads_z != 1 || shared_bytes != 0 || extra ||
        module.program.capability > capabilities[device])
      throw Status(invalid_value);
    Launch launch{kernel,
                  device,
                  blocks,
                  threads,
                  std::vector<std::byte>(kernel.parameter_bytes),
                  state.sampled_blocks};
    for (const auto [offset, bytes] : kernel.parameters)
      std::memcpy(&launch.parameters[offset], *arguments++, bytes);
    ++state.counts.launches;
    state.enqueue(stream, [launch = std::move(launch), module = function->module] {
      if (module.expired())
        throw Fault("a kernel runs whose module has been unloaded");
      run_grid(launch, state.memory, state.counts);
    });
  });
}

Status cuPointerGetAttributes(unsigned count, const int *attributes, void **values,
                              uint64_t address) {
  return guarded([&] {
    const Allocation *holder = state.memory.find(address);
    const std::map<int, int> known = {{2, holder ? 2 : 0},
                                      {8, holder && holder->device < 0},
                                      {9, holder ? std::max(holder->device, 0) : 0}};
    for (unsigned index = 0; index < count; ++index)
      *static_cast<int *>(values[index]) = known.at(attributes[index]);
  });
}

Status cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  return guarded([&] {
    state.check_safe_under_capture("cuMemAlloc");
    *address = allocate(bytes, State::context().device);
  });
}

Status cuMemAllocManaged(uint64_t *address, size_t bytes, unsigned) {
  return guarded([&] { *address = allocate(bytes, -1); });
}

Status cuMemFree_v2(uint64_t address) {
  return guarded([&] {
    state.check_safe_under_capture("cuMemFree", true);
    state.drain_context();
    state.memory.free(address);
  });
}

Status cuMemAllocAsync(uint64_t *address, size_t bytes, void *stream) {
  return guarded([&] {
    if (!state.find_stream(stream).captured)
      state.check_safe_under_capture("cuMemAllocAsync", false);
    *address = state.memory.reserve(bytes);
    state.enqueue(stream, [address = *address, bytes, device = State::context().device] {
      state.memory.allocate(address, bytes, device);
    });
  });
}

Status cuMemFreeAsync(uint64_t address, void *stream) {
  return guarded([&] {
    if (!state.find_stream(stream).captured)
      state.check_safe_under_capture("cuMemFreeAsync", false);
    state.enqueue(stream, [address] { state.memory.free(address); });
  });
}

Status cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) {
  return guarded([&] {
    state.check_safe_under_capture("cuMemcpyHtoD", true);
    state.drain(state.find_stream(nullptr));
    std::memcpy(state.memory.locate(to, bytes), from, bytes);
  });
}

Status cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
  return guarded([&] {
    state.check_safe_under_capture("cuMemcpyDtoH", true);
    state.drain(state.find_stream(nullptr));
    std::memcpy(to, state.memory.locate(from, bytes), bytes);
  });
}

Status cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t bytes, void *stream) {
  return guarded([&] {
    state.enqueue(stream, [=] {
      std::memcpy(state.memory.locate(to, bytes), state.memory.locate(from, bytes), bytes);
    });
  });
}

/// Every stream is one that does not wait for the default one.
Status cuStreamCreate(Stream **stream, unsigned) {
  return guarded([&] { state.streams.insert(*stream = new Stream{&State::context()}); });
}

Status cuStreamDestroy_v2(Stream *stream) {
  return guarded([&] {
    state.drain(state.find_stream(stream));
    state.streams.erase(stream);
    delete stream;
  });
}

Status cuStreamSynchronize(void *stream) {
  return guarded([&] { state.drain(state.find_stream(stream)); });
}

Status cuStreamIsCapturing(void *stream, int *status) {
  return guarded([&] { *status = state.find_stream(stream).captured.has_value(); });
}

Status cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, capture_mode);
  return success;
}

Status cuStreamBeginCapture_v2(void *stream, int) {
  return guarded([&] { state.find_stream(stream).captured.emplace(); });
}

Status cuStreamEndCapture(void *handle, Work **graph) {
  return guarded([&] {
    Stream &stream = state.find_stream(handle);
    Work work = std::exchange(stream.captured, std::nullopt).value();
    if (std::exchange(stream.capture_is_broken, false))
      throw Status(capture_invalidated);
    *graph = new Work(std::move(work));
  });
}

Status cuGraphInstantiateWithFlags(Work **instance, const Work *graph, unsigned long long) {
  return guarded([&] { *instance = new Work(*graph); });
}

Status cuGraphLaunch(const Work *instance, void *stream) {
  return guarded([&] {
    for (const std::function<void()> &work : *instance)
      state.enqueue(stream, work);
  });
}

Status cuGraphDestroy(const Work *graph) {
  return guarded([&] { delete graph; });
}

Status cuGraphExecDestroy(const Work *instance) { return cuGraphDestroy(instance); }

Status cuEventCreate(Event **event, unsigned) {
  return guarded([&] { *event = new Event; });
}

Status cuEventRecord(Event *event, void *stream) {
  return guarded([&] {
    event->stream = &state.find_stream(stream);
    state.enqueue(stream, [event] { event->time = std::chrono::steady_clock::now(); });
  });
}

Status cuEventSynchronize(Event *event) {
  return guarded([&] { state.drain(*event->stream); });
}

/// The time that the CPU took to interpret the work, which says nothing about a GPU.
Status cuEventElapsedTime(float *milliseconds, const Event *start, const Event *stop) {
  return guarded([&] {
    *milliseconds = std::chrono::duration<float, std::milli>(stop->time - start->time).count();
  });
}

Status cuEventDestroy_v2(Event *event) {
  const Status status = event->stream ? cuEventSynchronize(event) : success;
  delete event;
  return status;
}
}
