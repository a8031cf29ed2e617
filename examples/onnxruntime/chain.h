// A chain of ONNX operators, and the Reaxis steps that it comes to for one input.

#pragma once

#include "operators.h"

#include <vector>

namespace reaxis::onnx {

/// Read from text such as "Reshape(?) Transpose(0,2,1,3)"; docs/onnxruntime.md lists the operators.
/// What is wrong with the text or with an input is thrown as `std::invalid_argument`.
class Chain {
public:
  explicit Chain(std::string_view text);

  /// How many operators have `?` for their arguments.
  size_t operand_count() const { return operand_count_; }
  /// `operands` holds the arguments of each of those, in order.
  Movement resolve(NumberSpan input_shape, std::span<const NumberSpan> operands) const;

private:
  struct Link {
    std::string name;
    Operator apply;
    std::vector<int64_t> arguments;
    std::string values;
    bool takes_operand;
  };

  std::vector<Link> links_;
  size_t operand_count_ = 0;
};

} // namespace reaxis::onnx
