#include "runtime/plan/gpu_execution.h"

#include "runtime/os/float_mode.h"

namespace reaxis::runtime {
namespace {

/// An illegal address would end CUDA for the whole process, and show only in some later call.
void check_on_device(const cuda::Queue &queue, const void *origin, const core::ByteRange &range,
                     std::string_view what, std::string_view name = {}) {
  using cuda::PointerAttribute;
  if (range.span_bytes == 0)
    return;
  const cuda::Address lowest = uintptr_t(origin) + range.lowest_offset_bytes;
  const int wanted = queue.current().device.index();
  for (const cuda::Address address : {lowest, lowest + range.span_bytes - 1}) {
    unsigned type = 0, is_managed = 0;
    int device = 0;
    PointerAttribute asked[] = {PointerAttribute::memory_type, PointerAttribute::is_managed,
                                PointerAttribute::device};
    void *answers[] = {&type, &is_managed, &device};
    queue.current().calls.get_pointer_attributes(std::size(asked), asked, answers, address);
    if (is_managed)
      continue;
    if (type != cuda::device_memory_type)
      core::fail(core::Fault::input, "the ", what, name,
                 address == lowest ? " is not in" : " reaches past the end of",
                 " a GPU's memory, and the plan runs on CUDA device ", wanted);
    if (device != wanted)
      core::fail(core::Fault::input, "the ", what, name, " is on CUDA device ", device,
                 ", but the plan runs on device ", wanted);
  }
}

struct DeviceValues : core::CallValues {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): `bind` is a template.
  Address constant(core::BufferId id) const {
    return reinterpret_cast<Address>(constants + offsets_bytes[id]);
  }

  cuda::Address constants = 0;
  std::span<const size_t> offsets_bytes;
};

/// Memory that is there in the order of a stream, and that a graph takes and frees by itself.
class StreamMemory {
public:
  StreamMemory(const cuda::Queue &queue, size_t bytes) : queue_(queue) {
    const cuda::RelaxedCapture relaxed(queue.current().calls);
    queue.current().calls.allocate_on_stream(&address_, bytes, queue.stream());
  }
  ~StreamMemory() {
    const cuda::RelaxedCapture relaxed(queue_.current().calls);
    queue_.current().calls.free_on_stream.unchecked(address_, queue_.stream());
  }
  StreamMemory(const StreamMemory &) = delete;
  StreamMemory &operator=(const StreamMemory &) = delete;

  void *data() const { return reinterpret_cast<void *>(address_); }

private:
  const cuda::Queue &queue_;
  cuda::Address address_ = 0;
};

/// The kernel for one stage of a call, already loaded.
struct Launcher {
  const cuda::CompiledKernel *compiled = nullptr; ///< Null for the generic one.
  size_t entry = 0;
};

class GpuCall {
public:
  GpuCall(const Plan &plan, const Routine &routine, const core::CallValues &values, void *stream)
      : plan_(plan), routine_(routine), queue_(*plan.gpu(), stream), values_{values} {
    values_.storage = &storage_;
  }

  void check_memory(const Geometry &geometry, int64_t workspace_bytes) const {
    // Under capture, a graph's own allocations are not there yet.
    if (queue_.is_captured())
      return;
    check_on_device(queue_, values_.src, geometry.src, "source");
    check_on_device(queue_, values_.dst, geometry.dst, "destination");
    if (values_.workspaces)
      check_on_device(queue_, values_.workspaces, {0, workspace_bytes}, "workspace");
    for (size_t index = 0; index < values_.operands.size(); ++index) {
      const core::Operand &operand = plan_.operands()[index];
      int64_t bytes = operand.type.element.bytes;
      for (const core::Size extent : operand.type.shape)
        bytes *= evaluate(extent, values_.symbols);
      check_on_device(queue_, values_.operands[index], {0, bytes}, "operand $", operand.name);
    }
  }

  bool run(int64_t workspace_bytes) {
    if (const GpuConstants &constants = routine_.gpu_constants(); constants.image) {
      values_.constants = queue_.use(*constants.image).data;
      values_.offsets_bytes = constants.offsets_bytes;
    }
    const size_t count = values_.program.stages.size();
    Launcher only;
    std::vector<Launcher> several(count > 1 ? count : 0);
    const std::span launchers = count > 1 ? std::span(several) : std::span(&only, count);
    // A workspace is aligned alike wherever it lies, so it need not be there yet.
    bool all_compiled = true;
    for (size_t stage = 0; stage < count; ++stage) {
      if (const std::optional<cuda::StageCall> call = bind(stage)) {
        launchers[stage] = choose(stage, *call);
        all_compiled &= launchers[stage].compiled != nullptr;
      }
    }

    std::optional<StreamMemory> own;
    if (values_.program.has_workspace() && !values_.workspaces)
      values_.workspaces = own.emplace(queue_, workspace_bytes).data();
    for (size_t stage = 0; stage < count; ++stage) {
      const auto [compiled, entry] = launchers[stage];
      if (const std::optional<cuda::StageCall> call = bind(stage); call && compiled)
        compiled->launch(queue_, entry, *call);
      else if (call)
        routine_.kernels()[stage].gpu->generic().launch(queue_, *call);
    }
    return all_compiled;
  }

private:
  /// Absent if the stage has nothing to do.
  std::optional<cuda::StageCall> bind(size_t index) {
    const core::Stage &stage = values_.program.stages[index];
    const os::DefaultFloatMode mode(stage.problem.epilogue.has_value());
    const auto arguments = core::bind(values_.program, index, values_);
    if (!arguments.has_elements || (stage.is_blank && values_.beta == 1.0))
      return std::nullopt;
    return cuda::StageCall{arguments.src, arguments.dst, core::params_of(arguments)};
  }

  Launcher choose(size_t stage, const cuda::StageCall &call) const {
    const cuda::CompiledKernel *compiled = routine_.gpu_kernel(stage, call.alignment());
    if (compiled && plan_.policy().mode == Mode::background && cuda::are_modules_full() &&
        !queue_.has_loaded(compiled->image()))
      compiled = nullptr;
    const std::optional<size_t> entry = compiled ? compiled->choose_entry(call) : std::nullopt;
    queue_.use(entry ? compiled->image() : routine_.kernels()[stage].gpu->generic().image());
    return entry ? Launcher{compiled, *entry} : Launcher{};
  }

  const Plan &plan_;
  const Routine &routine_;
  cuda::Queue queue_;
  DeviceValues values_;
  core::StageStorage storage_;
};

} // namespace

bool run_on_gpu(const Plan &plan, const Routine &routine, const core::CallValues &values,
                const Geometry &geometry, int64_t workspace_bytes, void *stream) {
  GpuCall call(plan, routine, values, stream);
  call.check_memory(geometry, workspace_bytes);
  return call.run(workspace_bytes);
}

} // namespace reaxis::runtime
