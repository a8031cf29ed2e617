// The operator ai.reaxis::Layout for ONNX Runtime, between the C APIs of the two libraries.
//
// A node keeps no plans. It works out its steps for the shape at hand and makes a one-shot call,
// which never waits for the compiler and gives shapes that keep changing one kernel between them.

#include "chain.h"

#include <onnxruntime_c_api.h>
#include <reaxis/reaxis.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

namespace reaxis::onnx {
namespace {

/// The first that gives a shape without allocating. Later engines serve it too.
constexpr uint32_t api_version = 24;
static_assert(ORT_API_VERSION >= api_version, "these headers are older than ONNX Runtime 1.24");

constexpr auto same_type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;

const OrtApi *ort = nullptr;

/// A failure of the engine's, on its way back to the engine.
struct EngineError {
  OrtStatus *status;
};

void check(OrtStatus *status) {
  if (status)
    throw EngineError{status};
}

OrtStatus *guarded(const auto &body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const EngineError &error) {
    return error.status;
  } catch (const std::invalid_argument &error) {
    return ort->CreateStatus(ORT_INVALID_ARGUMENT, error.what());
  } catch (const std::exception &error) {
    return ort->CreateStatus(ORT_FAIL, error.what());
  }
}

reaxis_dtype dtype_of(ONNXTensorElementDataType type) {
  switch (type) {
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL:
    return REAXIS_BOOL;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8:
    return REAXIS_I8;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16:
    return REAXIS_I16;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32:
    return REAXIS_I32;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64:
    return REAXIS_I64;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8:
    return REAXIS_U8;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16:
    return REAXIS_U16;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32:
    return REAXIS_U32;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64:
    return REAXIS_U64;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16:
    return REAXIS_F16;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16:
    return REAXIS_BF16;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT:
    return REAXIS_F32;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE:
    return REAXIS_F64;
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FN:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E4M3FNUZ:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2:
  case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E5M2FNUZ:
    return REAXIS_BYTES(1);
  default:
    throw std::invalid_argument("elements of the ONNX type " + std::to_string(type) +
                                " are not supported; they must be numbers of whole bytes");
  }
}

void *data_of(const OrtValue *value) {
  void *data = nullptr;
  check(ort->GetTensorMutableData(const_cast<OrtValue *>(value), &data));
  return data;
}

struct Input {
  void *data;
  ONNXTensorElementDataType type;
  NumberSpan shape;

  Input(const OrtKernelContext *context, size_t index) {
    const OrtValue *value = nullptr;
    check(ort->KernelContext_GetInput(context, index, &value));
    if (!value)
      throw std::invalid_argument("input " + std::to_string(index) + " is missing");
    const int64_t *extents = nullptr;
    size_t rank = 0;
    check(ort->GetTensorElementTypeAndShapeDataReference(value, &type, &extents, &rank));
    shape = {extents, rank};
    data = data_of(value);
  }

  NumberSpan as_list() const {
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 || shape.size() > 1)
      throw std::invalid_argument("each operand must be a list of int64");
    return {static_cast<const int64_t *>(data), shape.empty() ? 1 : size_t(shape[0])};
  }
};

/// Lends the session's intra-op threads to one call.
struct EngineThreads {
  const OrtKernelContext *context;
  OrtStatus *failure = nullptr;

  static void parallel_for(void *self, void (*body)(void *, size_t), void *argument, size_t count) {
    auto &threads = *static_cast<EngineThreads *>(self);
    if (!threads.failure)
      threads.failure = ort->KernelContext_ParallelFor(threads.context, body, count, 0, argument);
  }
};

void carry_out(const Input &input, const Movement &movement, ONNXTensorElementDataType result_type,
               OrtKernelContext *context) {
  const auto &[steps, shape] = movement;
  OrtValue *output = nullptr;
  check(ort->KernelContext_GetOutput(context, 0, shape.begin(), shape.size(), &output));
  const reaxis_tensor src{input.data, dtype_of(input.type), input.shape.size(), input.shape.data()};
  const reaxis_tensor dst{data_of(output),
                          result_type == same_type ? src.dtype : dtype_of(result_type),
                          shape.size(), shape.begin()};

  EngineThreads threads{context};
  const reaxis_call call{.size = sizeof call,
                         .parallel_for = EngineThreads::parallel_for,
                         .parallel_for_context = &threads};
  const reaxis_status status = reaxis_apply(&src, &dst, steps.c_str(), nullptr, &call);
  check(threads.failure);
  if (status != REAXIS_OK)
    throw std::runtime_error(reaxis_error_message());
}

struct Node {
  const Chain chain;
  /// The first inputs are the data and any spare; the chain's operands follow.
  const size_t tensor_count;
  const ONNXTensorElementDataType result_type;
  /// Guards the last run's movement, which most runs can use again.
  std::mutex mutex;
  Shape last_shape;
  Movement last_movement;

  void compute(OrtKernelContext *context) {
    const Input input(context, 0);
    // The engine checks that the spare has as many elements as the result, but not as many bytes.
    if (tensor_count > 1 && input.type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
      throw std::invalid_argument("LayoutInto moves only floats; use Layout");
    std::vector<NumberSpan> operands(chain.operand_count());
    for (size_t index = 0; index < operands.size(); ++index)
      operands[index] = Input(context, tensor_count + index).as_list();

    std::unique_lock lock(mutex, std::defer_lock);
    if (!operands.empty() || !lock.try_lock())
      return carry_out(input, chain.resolve(input.shape, operands), result_type, context);
    if (last_movement.steps.empty() || !std::ranges::equal(last_shape, input.shape)) {
      last_movement = chain.resolve(input.shape, operands);
      last_shape.assign(input.shape);
    }
    carry_out(input, last_movement, result_type, context);
  }
};

Chain read_chain(const OrtKernelInfo *info, size_t tensor_count) {
  size_t bytes = 0, input_count = 0;
  check(ort->KernelInfoGetAttribute_string(info, "chain", nullptr, &bytes));
  std::string text(bytes, '\0');
  check(ort->KernelInfoGetAttribute_string(info, "chain", text.data(), &bytes));
  text.pop_back(); // The terminator.
  Chain chain(text);
  check(ort->KernelInfo_GetInputCount(info, &input_count));
  if (input_count != chain.operand_count() + tensor_count)
    throw std::invalid_argument("'" + text + "' takes " +
                                std::to_string(chain.operand_count() + tensor_count) +
                                " inputs, not " + std::to_string(input_count));
  return chain;
}

/// Tells the engine to put the output in the memory of input 1.
size_t output_in_spare(int **inputs, int **outputs) {
  static int spare = 1, output = 0;
  *inputs = &spare;
  *outputs = &output;
  return 1;
}

/// Layout(data: T, operands: int64...) -> T
/// LayoutInto(data: float, spare: float, operands: int64...) -> float
/// LayoutToFloat(data: T, operands: int64...) -> float, and likewise for Float16 and Double
template <bool has_spare, ONNXTensorElementDataType result_type = same_type,
          size_t tensor_count = has_spare ? 2 : 1>
constexpr OrtCustomOp layout_op{
    .version = api_version,
    .GetName =
        [](const OrtCustomOp *) {
          return has_spare                                             ? "LayoutInto"
                 : result_type == same_type                            ? "Layout"
                 : result_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT  ? "LayoutToFloat"
                 : result_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE ? "LayoutToDouble"
                                                                       : "LayoutToFloat16";
        },
    .GetExecutionProviderType = [](const OrtCustomOp *) { return "CPUExecutionProvider"; },
    .GetInputType =
        [](const OrtCustomOp *, size_t index) {
          return index == 0             ? ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED
                 : index < tensor_count ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
                                        : ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
        },
    .GetInputTypeCount = [](const OrtCustomOp *) { return tensor_count + 1; },
    .GetOutputType = [](const OrtCustomOp *, size_t) { return result_type; },
    .GetOutputTypeCount = [](const OrtCustomOp *) { return size_t{1}; },
    .KernelDestroy = [](void *node) { delete static_cast<Node *>(node); },
    .GetInputCharacteristic =
        [](const OrtCustomOp *, size_t index) {
          return index < tensor_count ? INPUT_OUTPUT_REQUIRED : INPUT_OUTPUT_VARIADIC;
        },
    .GetOutputCharacteristic = [](const OrtCustomOp *, size_t) { return INPUT_OUTPUT_REQUIRED; },
    .GetInputMemoryType = [](const OrtCustomOp *, size_t) { return OrtMemTypeDefault; },
    .GetVariadicInputMinArity = [](const OrtCustomOp *) { return 0; },
    .GetVariadicInputHomogeneity = [](const OrtCustomOp *) { return 1; },
    .CreateKernelV2 =
        [](const OrtCustomOp *, const OrtApi *, const OrtKernelInfo *info, void **node) {
          return guarded(
              [&] { *node = new Node{read_chain(info, tensor_count), tensor_count, result_type}; });
        },
    .KernelComputeV2 =
        [](void *node, OrtKernelContext *context) {
          return guarded([&] { static_cast<Node *>(node)->compute(context); });
        },
    .GetStartVersion = [](const OrtCustomOp *) { return 1; },
    .GetEndVersion = [](const OrtCustomOp *) { return 1; },
    .GetAliasMap = has_spare ? output_in_spare : nullptr,
    .ReleaseAliasMap = [](int *, int *) {}};

OrtCustomOpDomain *make_domain() {
  OrtCustomOpDomain *domain = nullptr;
  check(ort->CreateCustomOpDomain("ai.reaxis", &domain));
  check(ort->CustomOpDomain_Add(domain, &layout_op<false>));
  check(ort->CustomOpDomain_Add(domain, &layout_op<true>));
  check(ort->CustomOpDomain_Add(domain, &layout_op<false, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT>));
  check(ort->CustomOpDomain_Add(domain, &layout_op<false, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16>));
  check(ort->CustomOpDomain_Add(domain, &layout_op<false, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE>));
  return domain;
}

} // namespace
} // namespace reaxis::onnx

/// What ONNX Runtime's RegisterCustomOpsLibrary looks for.
extern "C" [[gnu::visibility("default")]] OrtStatus *
RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *engine) noexcept {
  using namespace reaxis::onnx;
  [[maybe_unused]] static const OrtApi *const first = ort = engine->GetApi(api_version);
  if (!ort)
    return engine->GetApi(1)->CreateStatus(ORT_FAIL, "Reaxis needs ONNX Runtime 1.24 or later");
  return guarded([&] {
    // It must outlive every session, so it is never released and the library stays loaded.
    static OrtCustomOpDomain *const domain = make_domain();
    check(ort->AddCustomOpDomain(options, domain));
  });
}
