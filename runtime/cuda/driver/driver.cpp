#include "runtime/cuda/driver/driver.h"

#include "runtime/core/support/error.h"

#include <atomic>
#include <dlfcn.h>
#include <memory>
#include <unistd.h>

namespace reaxis::cuda {
namespace {

using core::Fault;

constexpr Status out_of_memory = 2, not_initialised = 3;
constexpr const char *fork_advice = "a process cannot use CUDA if the one that it was forked from "
                                    "did; start it with the method 'spawn'";

struct Library {
  Driver calls;
  Status (*get_address)(const char *, void **, int, uint64_t, int *) = nullptr;
  pid_t process = getpid();

  void *find(const char *name) const {
    constexpr uint64_t legacy_default_stream = 1;
    void *function = nullptr;
    return get_address(name, &function, driver_version, legacy_default_stream, nullptr) == 0
               ? function
               : nullptr;
  }

  void resolve(auto &...each) const {
    const auto resolve_one = [&](auto &call) {
      call.unchecked = reinterpret_cast<decltype(call.unchecked)>(find(call.name));
      if (!call.unchecked)
        core::fail(Fault::unavailable, "CUDA is unavailable: the driver lacks ", call.name,
                   "; Reaxis needs one for CUDA 12.3 or later");
    };
    (resolve_one(each), ...);
  }

  std::string name_of(Status status) const {
    const char *name = nullptr;
    calls.get_error_name.unchecked(status, &name);
    return name ? name : core::concat("error ", status);
  }
};

constinit std::atomic<const Library *> opened = nullptr;

std::unique_ptr<Library> open_library() {
  void *handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    core::fail(Fault::unavailable,
               "CUDA is unavailable, as there is no NVIDIA driver: ", dlerror());
  // The toolkit's stub has every function, and fails in each.
  const auto init = reinterpret_cast<Status (*)(unsigned)>(dlsym(handle, "cuInit"));
  const auto get_version = reinterpret_cast<Status (*)(int *)>(dlsym(handle, "cuDriverGetVersion"));
  if (const Status status = init ? init(0) : -1; status != 0)
    core::fail(Fault::unavailable, "CUDA is unavailable: ",
               status == not_initialised ? fork_advice : "there is no usable GPU",
               " (cuInit gave error ", status, ")");

  auto library = std::make_unique<Library>();
  library->get_address =
      reinterpret_cast<decltype(library->get_address)>(dlsym(handle, "cuGetProcAddress_v2"));
  int version = 0;
  if (!get_version || get_version(&version) != 0 || version < driver_version ||
      !library->get_address)
    core::fail(Fault::unavailable, "CUDA is unavailable: the driver is for CUDA ", version / 1000,
               '.', version % 1000 / 10, ", and Reaxis needs 12.3 or later");
  Driver &d = library->calls;
  library->resolve(d.get_error_name, d.count_devices, d.get_device, d.get_device_name,
                   d.get_attribute, d.retain_primary_context, d.get_current_context, d.push_context,
                   d.pop_context, d.get_context_id, d.synchronise_context, d.load_module,
                   d.get_function, d.get_global, d.unload_module, d.launch, d.get_capture_status,
                   d.exchange_capture_mode, d.get_pointer_attributes, d.allocate_on_stream,
                   d.free_on_stream, d.allocate, d.free, d.upload, d.download, d.copy,
                   d.create_event, d.record_event, d.wait_for_event, d.get_milliseconds,
                   d.destroy_event);
  return library;
}

const Library &library() {
  const Library *known = opened.load(std::memory_order_acquire);
  if (!known)
    if (auto made = open_library(); opened.compare_exchange_strong(known, made.get()))
      known = made.release();
  if (known->process != getpid())
    core::fail(Fault::unavailable, fork_advice);
  return *known;
}

} // namespace

void fail_in(const char *function, Status status, std::string_view details) {
  if (status == out_of_memory)
    throw std::bad_alloc();
  core::fail(Fault::unavailable, function, " failed with ", library().name_of(status),
             details.empty() ? "" : ": ", details);
}

const Driver &driver() { return library().calls; }

bool is_driver_open() {
  const Library *known = opened.load(std::memory_order_acquire);
  return known && known->process == getpid();
}

void *find_driver_function(const char *name) { return library().find(name); }

} // namespace reaxis::cuda
