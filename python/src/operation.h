// What the operators of reaxis.torch do, on tensors of the C API. It knows neither Python nor
// PyTorch.

#pragma once

#include <reaxis/reaxis.hpp>

namespace reaxis::python {

/// `text` with each `#2` outside quotes replaced by that one of `values`, and `#*` by them all.
std::string fill_in(std::string_view text, std::span<const int64_t> values);

/// Those of a one-shot call on that GPU, or on the CPU.
reaxis_options options_for(std::optional<int> gpu_index);

/// A request, or its adjoint, made ready for a forward input of one type and shape.
///
/// Text with no type is carried out by one-shot calls. Text with one is that of a plan, whose
/// kernels it then shares. 4-bit elements come and go as their bytes.
class Operation {
public:
  Operation(const std::string &text, DType dtype, std::span<const int64_t> shape, bool is_adjoint,
            std::optional<int> gpu_index = {});

  /// The type that its source must have, and those of its result.
  DType source_dtype() const { return source_dtype_; }
  DType dtype() const { return dtype_; }
  const std::vector<int64_t> &shape() const { return shape_; }
  /// What it carries out, in the core's own spelling.
  std::string text() const { return request_.text(); }

  /// Writes a dense result. `operands` go by the alphabetical order of the `$` names in the text,
  /// and have any strides and real types. On a GPU it copies nothing, so they must be dense and as
  /// below, as may the source have to be.
  void run(Tensor source, void *result, std::span<const Tensor> operands, reaxis_call call) const;
  /// With 0 for one that is not read.
  std::vector<DType> operand_dtypes() const;
  bool needs_dense_source() const { return plan_.has_value(); }

private:
  Request request_;
  reaxis_options options_;
  std::string steps_;
  std::optional<Plan> plan_;
  std::vector<std::string> names_;
  std::vector<OperandInfo> operands_;
  DType source_dtype_, dtype_;
  std::vector<int64_t> shape_, element_shape_;
};

} // namespace reaxis::python
