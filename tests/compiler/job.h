// A request with any steps, and data to run it on.

#pragma once

#include "runtime/core/request/call_values.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/request/operands.h"
#include "runtime/generic/generic_kernel.h"
#include "tests/support/run_stages.h"
#include "tools/workbench/function.h"

#include <deque>

namespace reaxis::test {

inline constexpr const char *jobs_with_steps[] = {
    "u8[19,37,4] slice(..., 2::-1) pad((1,1),(0,0),(0,0), value=114) permute(2,0,1)",
    "u8[19,37,3] permute(2,0,1) cast(f32) divide(255) normalize(mean=[4,5,6], axis=0)",
    "f32[?,70] divide($s, axis=0) round() offset($z, axis=1) cast(i8) transpose()",
    "f16[21,33] clip($low, $high, axis=(0,1)) transpose()",
    "c64[9,20] scale($s, axis=1) offset(2) transpose()",
    "bf16[3,?,40] repeat(2, axis=0) transpose(1,2)",
    "bf16[4,19,?] sum(axis=0) transpose()",
    "f32[18,35] sum(axis=1)",
    "f64[11,12] unpad((1,2),(2,0), mode=edge)",
    "u4[34,66] transpose()",
    "i4[7,64] cast(f16) scale($s, axis=0)",
    "u4[3,2,128] cast(f16) offset($z, axis=0) scale($s, axis=(0,1))",
    "f4e2m1[?,96] cast(f32) scale($s, axis=0)",
    "f4e2m1[66,34] transpose() cast(f8e4m3fn)",
    "i8[9,40] cast(bf16)",
    "f32[9,40] cast(f4e2m1)",
    "f32[17,33] transpose() cast(f8e4m3fn)",
    "f8e5m2[17,33] cast(bf16) transpose()",
    "f8e4m3fn[17,33] cast(f32)",
    "i16[9,40] cast(f64) scale(-1) divide(0.3) offset(2) divide([1,2,3,4,5,6,7,8,9], axis=0)",
};

using Bytes = std::vector<std::byte>;

/// A request with 5 for each `?`, and small numbers for its source and its operands.
class Job {
public:
  Job(std::string_view text, Random &random) : request(core::parse_request(text)) {
    const Numbers given(request.symbol_count(), 5);
    core::SymbolValues storage;
    std::ranges::copy(request.symbols().evaluate(given, storage), std::back_inserter(symbols_));
    add_input(request.input(), random);
    for (const core::Operand &operand : core::list_operands(request))
      add_input(operand.type, random);
  }

  Bytes run(const std::function<Kernel(const core::Problem &)> &make_kernel) const {
    const core::Program program = core::normalise(request);
    const GuardedBuffer result(bytes_of(request.output()));
    Bytes workspaces(core::workspace_bytes(program, symbols_));
    std::vector<const void *> operands;
    for (size_t index = 1; index < inputs_.size(); ++index)
      operands.push_back(inputs_[index].data());
    core::CallValues values(program, symbols_);
    values.src = inputs_.front().data();
    values.dst = result.data();
    values.workspaces = workspaces.data();
    values.operands = operands;
    core::run_program(values,
                      [&](size_t stage) { return make_kernel(program.stages[stage].problem); });
    return {result.data(), result.data() + bytes_of(request.output())};
  }

  Bytes expected() const {
    return run([](const core::Problem &problem) -> Kernel {
      return [kernel = std::make_shared<runtime::GenericKernel>(problem)](auto... arguments) {
        return (*kernel)(arguments...);
      };
    });
  }

  Bytes run(const std::string &function, const workbench::FunctionOptions &options,
            const Numbers &indices = {}) const {
    const std::unique_ptr<workbench::Function> compiled(
        workbench::reaxis_compile_function(function, options));
    Bytes result(bytes_of(request.output()));
    std::vector<workbench::TensorView> tensors(inputs_.size());
    for (size_t index = 0; index < inputs_.size(); ++index)
      tensors[index] = {inputs_[index].data(), shapes_[index]};
    const Numbers shape = shape_of(request.output());
    tensors.push_back({result.data(), shape});
    compiled->run(tensors, indices);
    return result;
  }

  const core::Request request;

private:
  Numbers shape_of(const core::TensorType &type) const {
    Numbers shape;
    for (const core::Size extent : type.shape)
      shape.push_back(core::evaluate(core::Formula(extent), symbols_));
    return shape;
  }

  int64_t bytes_of(const core::TensorType &type) const {
    const int64_t count = core::evaluate(core::Formula(core::element_count(type.shape)), symbols_);
    return type.element.is_half_byte() ? (count + 1) / 2 : count * type.element.bytes;
  }

  void add_input(const core::TensorType &type, Random &random) {
    const core::ElementType element = type.element;
    Bytes bytes;
    while (std::ssize(bytes) < bytes_of(type)) {
      if (element.is_float() && !element.is_half_byte())
        core::encode(core::Number(2 * random.between(-200, 200) + 1) / 14, element, bytes);
      else if (element.is_complex())
        core::encode(random.between(-99, 99), core::compute_type(element), bytes);
      else
        bytes.push_back(std::byte(random.between(0, 255)));
    }
    std::ranges::copy(bytes, inputs_.emplace_back(bytes_of(type)).data());
    shapes_.push_back(shape_of(type));
  }

  Numbers symbols_;
  std::deque<GuardedBuffer> inputs_;
  std::vector<Numbers> shapes_;
};

} // namespace reaxis::test
