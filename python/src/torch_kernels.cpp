// The dispatcher calls these without the GIL, from any thread.

#include "python/src/torch_kernels.h"

#include "python/src/operation.h"
#include "python/src/torch_abi.h"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

namespace reaxis::python::torch {
namespace {

/// Both are set once, before any kernel can be called.
const Abi *abi = nullptr;
auto &scalar_types = *new std::vector<std::pair<int32_t, DType>>;

using Extents = std::array<int64_t, REAXIS_MAX_RANK>;

template <typename Result>
Result ask(const auto &function, auto... arguments) {
  Result result{};
  if (function(arguments..., &result) != 0)
    throw std::runtime_error("reaxis: PyTorch could not read an argument, or allocate the result");
  return result;
}

using Owned = std::unique_ptr<void, Status (*)(Handle)>;

Owned own(Value value, const auto &deleter) {
  return {std::bit_cast<Handle>(value), deleter.function};
}

template <typename Item>
std::vector<Item> take_list(Value value, const auto &take_item) {
  const Owned list = own(value, abi->delete_list);
  std::vector<Item> items;
  const auto count = ask<size_t>(abi->list_size, list.get());
  items.reserve(count);
  for (size_t index = 0; index < count; ++index)
    items.push_back(take_item(ask<Value>(abi->list_item, list.get(), index)));
  return items;
}

std::vector<int64_t> take_integers(Value list) {
  return take_list<int64_t>(list, [](Value item) { return int64_t(item); });
}

Owned take_tensor(Value tensor) { return own(tensor, abi->delete_tensor); }

DType dtype_of(int32_t scalar_type) {
  const auto found =
      std::ranges::find(scalar_types, scalar_type, [](auto &row) { return row.first; });
  return found != scalar_types.end() ? found->second
                                     : REAXIS_BYTES(abi->element_bytes(scalar_type));
}

int32_t scalar_type_of(DType dtype) {
  const auto found = std::ranges::find(scalar_types, dtype, [](auto &row) { return row.second; });
  if (found == scalar_types.end())
    throw Error(REAXIS_ERROR_TYPE, "PyTorch has no dtype for the result");
  return found->first;
}

Tensor view(Handle tensor, Extents &strides_bytes) {
  const auto rank = size_t(ask<int64_t>(abi->rank, tensor));
  if (rank > REAXIS_MAX_RANK)
    throw Error(REAXIS_ERROR_INPUT, "the tensor has more than the limit of 64 axes");
  Tensor result{const_cast<void *>(ask<const void *>(abi->data, tensor)),
                dtype_of(ask<int32_t>(abi->dtype, tensor)), rank,
                ask<int64_t *>(abi->shape, tensor)};
  // A slice of a tensor whose memory was freed has its offset for an address.
  if (ask<int64_t>(abi->storage_bytes, tensor) == 0)
    result.data = nullptr;
  if (ask<bool>(abi->is_contiguous, tensor))
    return result;
  const int64_t *strides = ask<int64_t *>(abi->strides, tensor);
  for (size_t axis = 0; axis < rank; ++axis)
    strides_bytes[axis] = strides[axis] * REAXIS_DTYPE_BYTES(result.dtype);
  result.strides_bytes = strides_bytes.data();
  return result;
}

Owned allocate(const std::vector<int64_t> &shape, int32_t scalar_type) {
  Extents strides;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;)
    strides[axis] =
        std::exchange(stride, int64_t(uint64_t(stride) * std::max<int64_t>(shape[axis], 1)));
  return {ask<Handle>(abi->allocate, std::ssize(shape), shape.data(), strides.data(), scalar_type,
                      abi->cpu(), -1),
          abi->delete_tensor.function};
}

/// Each thread keeps those that it has used, and so takes no lock.
const Operation &find_operation(std::string_view text, std::span<const int64_t> values, DType dtype,
                                std::span<const int64_t> shape, bool is_adjoint) {
  constexpr size_t most_kept = 1024;
  thread_local std::unordered_map<std::string, Operation> kept;
  thread_local std::string key;
  const int64_t header[] = {is_adjoint, int64_t(dtype), std::ssize(shape), std::ssize(values)};
  key.clear();
  for (const std::span<const int64_t> part : {std::span<const int64_t>(header), shape, values})
    key.append(reinterpret_cast<const char *>(part.data()), part.size_bytes());
  key += text;
  if (const auto found = kept.find(key); found != kept.end())
    return found->second;
  if (text.find('\0') != std::string_view::npos)
    throw Error(REAXIS_ERROR_INPUT, "the request has a null character in it");
  if (kept.size() == most_kept)
    kept.clear();
  return kept.try_emplace(key, fill_in(text, values), dtype, shape, is_adjoint).first->second;
}

/// The arguments are a tensor, the request and, unless the call is plain, its values and its
/// operands. An adjoint also has the shape and the dtype of the forward input.
void run(Value *stack, uint64_t argument_count, uint64_t /*result_count*/) {
  const bool is_plain = argument_count == 2, is_adjoint = argument_count > 4;
  const Owned tensor = take_tensor(stack[0]), request = own(stack[1], abi->delete_string);
  const std::vector<int64_t> values = is_plain ? std::vector<int64_t>() : take_integers(stack[2]);
  const std::vector<Owned> given =
      is_plain ? std::vector<Owned>() : take_list<Owned>(stack[3], take_tensor);
  const std::vector<int64_t> forward_shape =
      is_adjoint ? take_integers(stack[4]) : std::vector<int64_t>();

  Extents strides_bytes;
  const Tensor source = view(tensor.get(), strides_bytes);
  const int32_t input_type =
      is_adjoint ? int32_t(stack[5]) : ask<int32_t>(abi->dtype, tensor.get());
  const Operation &operation = find_operation(
      {ask<const char *>(abi->characters, request.get()),
       ask<size_t>(abi->string_length, request.get())},
      values, dtype_of(input_type),
      is_adjoint ? std::span(forward_shape) : std::span(source.shape, source.rank), is_adjoint);

  std::vector<Extents> operand_strides_bytes(given.size());
  std::vector<Tensor> operands(given.size());
  for (size_t index = 0; index < given.size(); ++index)
    operands[index] = view(given[index].get(), operand_strides_bytes[index]);

  const bool keeps_type = operation.dtype() == dtype_of(input_type);
  Owned result =
      allocate(operation.shape(), keeps_type ? input_type : scalar_type_of(operation.dtype()));
  operation.run(source, const_cast<void *>(ask<const void *>(abi->data, result.get())), operands,
                call_on_threads(0));
  stack[0] = std::bit_cast<Value>(result.release());
}

void run_on_pytorch_threads(void *, void (*body)(void *, size_t), void *argument, size_t count) {
  std::pair job(body, argument);
  abi->parallel_for.function(
      0, int64_t(count), 1,
      [](int64_t first, int64_t end, void *context) {
        const auto [each, of] = *static_cast<decltype(job) *>(context);
        for (int64_t index = first; index < end; ++index)
          each(of, index);
      },
      &job);
}

} // namespace

void register_kernels(const std::string &library_path,
                      const std::vector<std::pair<std::string, DType>> &dtypes) {
  std::unique_ptr<Abi> found(new Abi{Loader(library_path)});
  for (const auto &[name, dtype] : dtypes)
    scalar_types.emplace_back(found->loader.find<int32_t()>("aoti_torch_dtype_" + name)(), dtype);
  abi = found.release();
  const auto library = ask<Handle>(abi->open_library, "reaxis", "CPU", __FILE__, __LINE__);
  for (const char *name : {"run", "run.direct", "run.plain", "run_adjoint", "run_adjoint.direct"})
    if (abi->implement(library, name, &run, abi_version) != 0)
      throw std::runtime_error(std::string("PyTorch refused the kernel of reaxis::") + name);
}

reaxis_call call_on_threads(int threads) {
  if (!abi)
    return {.size = sizeof(reaxis_call), .threads = threads};
  return {.size = sizeof(reaxis_call),
          .parallel_for = run_on_pytorch_threads,
          .threads = int(ask<uint32_t>(abi->thread_count))};
}

} // namespace reaxis::python::torch
