#include "runtime/api/boundary.h"
#include "runtime/plan/tensor.h"

#include <reaxis/dlpack.h>

using namespace reaxis;
using namespace reaxis::runtime;

namespace {

using core::Fault;

/// Codes that DLPack added after 0.6.
constexpr uint8_t dl_bool = 6, dl_float6_e2m3fn = 15, dl_float6_e3m2fn = 16, dl_float4_e2m1fn = 17;

/// DLPack has a consumer refuse its narrowest floats at any width but their own.
void check_bits(DLDataType type) {
  const bool is_float6 = type.code == dl_float6_e2m3fn || type.code == dl_float6_e3m2fn;
  const int bits = is_float6 ? 6 : type.code == dl_float4_e2m1fn ? 4 : type.bits;
  if (type.bits != bits)
    core::fail(Fault::type, "the DLPack type ", int(type.code), " has ", bits, " bits, not ",
               int(type.bits));
}

/// A type that Reaxis cannot compute with, such as a vector, can still be moved. An 8-bit float is
/// raw bytes too, which a request of its own type takes.
reaxis_dtype dtype_from(DLDataType type) {
  check_bits(type);
  const int bits = type.bits * type.lanes;
  if (bits == 0 || bits % 8 != 0)
    core::fail(Fault::type, "elements of ", bits,
               " bits are not supported; an element must be a whole number of bytes");
  const int bytes = bits / 8;
  const bool machine_word = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
  int kind = REAXIS_KIND_OPAQUE;
  if (type.code == kDLInt && machine_word)
    kind = REAXIS_KIND_INT;
  else if (type.code == kDLUInt && machine_word)
    kind = REAXIS_KIND_UINT;
  else if (type.code == kDLFloat && machine_word && bytes > 1)
    kind = REAXIS_KIND_FLOAT;
  else if (type.code == kDLBfloat && bytes == 2)
    kind = REAXIS_KIND_BFLOAT;
  else if (type.code == kDLComplex && (bytes == 8 || bytes == 16))
    kind = REAXIS_KIND_COMPLEX;
  else if (type.code == dl_bool && bytes == 1)
    kind = REAXIS_KIND_BOOL;
  return type.lanes == 1 ? REAXIS_DTYPE(kind, bytes) : REAXIS_BYTES(bytes);
}

/// A null pointer stays null whatever the offset, so that a call can refuse it.
void *first_element(const DLTensor &tensor) {
  if (!tensor.data)
    return nullptr;
  if (tensor.byte_offset > uint64_t(PTRDIFF_MAX))
    core::fail(Fault::input, "the byte offset ", tensor.byte_offset, " is larger than any memory");
  return static_cast<char *>(tensor.data) + tensor.byte_offset;
}

/// A plan for a GPU asks the driver about each address, and so needs no check of its own here.
reaxis_tensor view_of(const DLTensor &tensor, int64_t *strides_bytes, bool takes_cuda) {
  constexpr int dl_cuda_managed = 13;
  int device = 0; // A later DLPack has devices that this one's enumeration cannot hold.
  std::memcpy(&device, &tensor.device.device_type, sizeof device);
  const bool is_cuda = device == kDLCUDA || device == dl_cuda_managed;
  if (is_cuda && !takes_cuda)
    core::fail(Fault::input, "the tensor is on a CUDA device, and not in host memory; run it with "
                             "reaxis_plan_run_dlpack and a plan for that device");
  if (!is_cuda && device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
    core::fail(Fault::input, "the tensor is on a device of DLPack type ", device,
               "; only tensors in host memory or CUDA's are supported");
  if (tensor.ndim < 0)
    core::fail(Fault::input, "the tensor has the negative rank ", tensor.ndim);

  const reaxis_tensor view{first_element(tensor), dtype_from(tensor.dtype), size_t(tensor.ndim),
                           tensor.shape, tensor.strides ? strides_bytes : nullptr};
  const std::span<const int64_t> shape = shape_of(view, "tensor");
  for (size_t axis = 0; tensor.strides && axis < shape.size(); ++axis)
    if (__builtin_mul_overflow(tensor.strides[axis], REAXIS_DTYPE_BYTES(view.dtype),
                               &strides_bytes[axis]) &&
        shape[axis] > 1)
      core::fail(Fault::input, "the stride of axis ", axis, " overflows 64 bits in bytes");
  return view;
}

} // namespace

reaxis_status reaxis_tensor_from_dlpack(const DLTensor *tensor,
                                        int64_t strides_bytes[REAXIS_MAX_RANK],
                                        reaxis_tensor *view) {
  return guarded([&] {
    required(view, "the place for the result") = view_of(
        required(tensor, "the tensor"), &required(strides_bytes, "the place for strides"), false);
  });
}

reaxis_status reaxis_request_from_dlpack(const DLTensor *input, reaxis_request **request) {
  return hand_over(request, [&] {
    std::array<int64_t, core::max_rank> strides_bytes;
    const reaxis_tensor view = view_of(required(input, "the input"), strides_bytes.data(), true);
    return new reaxis_request(core::Request(type_of(view, "input")));
  });
}

reaxis_status reaxis_plan_run_dlpack(const reaxis_plan *plan, const DLTensor *src,
                                     const DLTensor *dst, const reaxis_call *call) {
  std::array<int64_t, core::max_rank> src_strides_bytes, dst_strides_bytes;
  reaxis_tensor from, to;
  const reaxis_status status = guarded([&] {
    const bool takes_cuda = runs_on_gpu(plan);
    from = view_of(required(src, "the source"), src_strides_bytes.data(), takes_cuda);
    to = view_of(required(dst, "the destination"), dst_strides_bytes.data(), takes_cuda);
  });
  return status == REAXIS_OK ? reaxis_plan_run_tensors(plan, &from, &to, call) : status;
}
