// NVIDIA's driver, opened on first use. Nothing links it, and its header is not needed to build.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace reaxis::cuda {

using Status = int;
using Address = uint64_t; ///< In a device's memory.
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Stream = void *; ///< Null is the legacy default stream.
using Event = struct OpaqueEvent *;

/// Functions are asked for as they were in this version, since later ones change some arguments.
/// It is also the first in which a module may be loaded while a stream is captured.
inline constexpr int driver_version = 12030;

enum class Attribute { l2_bytes = 38, major = 75, minor = 76 };
enum class PointerAttribute { memory_type = 2, is_managed = 8, device = 9 };
inline constexpr unsigned device_memory_type = 2;
enum class CaptureMode { relaxed = 2 };
enum class JitOption { error_log = 5, error_log_bytes = 6 };

[[noreturn]] void fail_in(const char *function, Status status, std::string_view details = {});

/// A function of the driver's. Calling it throws if it fails.
template <typename... Parameters>
struct Call {
  const char *name;
  Status (*unchecked)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const {
    if (const Status status = unchecked(arguments...); status != 0)
      fail_in(name, status);
  }
};

struct Driver {
  Call<Status, const char **> get_error_name{"cuGetErrorName"};
  Call<int *> count_devices{"cuDeviceGetCount"};
  Call<int *, int> get_device{"cuDeviceGet"};
  Call<char *, int, int> get_device_name{"cuDeviceGetName"};
  Call<int *, Attribute, int> get_attribute{"cuDeviceGetAttribute"};

  Call<Context *, int> retain_primary_context{"cuDevicePrimaryCtxRetain"};
  Call<Context *> get_current_context{"cuCtxGetCurrent"};
  Call<Context> push_context{"cuCtxPushCurrent"};
  Call<Context *> pop_context{"cuCtxPopCurrent"};
  Call<Context, unsigned long long *> get_context_id{"cuCtxGetId"};
  Call<> synchronise_context{"cuCtxSynchronize"};

  Call<Module *, const void *, unsigned, JitOption *, void **> load_module{"cuModuleLoadDataEx"};
  Call<Function *, Module, const char *> get_function{"cuModuleGetFunction"};
  Call<Address *, size_t *, Module, const char *> get_global{"cuModuleGetGlobal"};
  Call<Module> unload_module{"cuModuleUnload"};
  Call<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
       void **, void **>
      launch{"cuLaunchKernel"};

  Call<Stream, int *> get_capture_status{"cuStreamIsCapturing"};
  Call<CaptureMode *> exchange_capture_mode{"cuThreadExchangeStreamCaptureMode"};
  Call<unsigned, PointerAttribute *, void **, Address> get_pointer_attributes{
      "cuPointerGetAttributes"};
  Call<Address *, size_t, Stream> allocate_on_stream{"cuMemAllocAsync"};
  Call<Address, Stream> free_on_stream{"cuMemFreeAsync"};

  // These wait, and so are only for tuning and for programs.
  Call<Address *, size_t> allocate{"cuMemAlloc"};
  Call<Address> free{"cuMemFree"};
  Call<Address, const void *, size_t> upload{"cuMemcpyHtoD"};
  Call<void *, Address, size_t> download{"cuMemcpyDtoH"};
  Call<Address, Address, size_t, Stream> copy{"cuMemcpyDtoDAsync"};
  Call<Event *, unsigned> create_event{"cuEventCreate"};
  Call<Event, Stream> record_event{"cuEventRecord"};
  Call<Event> wait_for_event{"cuEventSynchronize"};
  Call<float *, Event, Event> get_milliseconds{"cuEventElapsedTime"};
  Call<Event> destroy_event{"cuEventDestroy"};
};

/// Throws a Fault::unavailable if there is no driver or no GPU, or in the child of a fork whose
/// parent used it.
const Driver &driver();
/// Whether `driver` has succeeded in this very process.
bool is_driver_open();

/// Any other function, which is null if the driver lacks it.
void *find_driver_function(const char *name);

} // namespace reaxis::cuda
