#include "tools/reaxis/bench/contenders.h"

#include "runtime/core/kernel/encoding.h"
#include "runtime/core/support/error.h"
#include "tools/measure/check.h"

#include <algorithm>

namespace reaxis::cli {

OperandValues::OperandValues(const core::Request &request, std::span<const int64_t> extents)
    : declared(list_operands(request)) {
  core::SymbolValues storage;
  layouts.reserve(declared.size());
  for (const auto &[name, type] : declared) {
    const core::Layout &layout =
        layouts.emplace_back(type, request.symbols().evaluate(extents, storage));
    std::vector<std::byte> &values = bytes.emplace_back();
    for (int64_t index = 0; index < layout.element_count(); ++index)
      core::encode(0.5 + double(index % 61) / 64, type.element, values);
    operands.push_back({name.c_str(),
                        {values.data(), REAXIS_DTYPE(type.element.kind, type.element.bytes),
                         layout.shape().size(), layout.shape().data(), nullptr}});
  }
}

DeviceOperands::DeviceOperands(const cuda::Device &gpu, std::span<const Operand> on_host) {
  for (Operand operand : on_host) {
    Tensor &tensor = operand.tensor;
    const core::Layout layout(REAXIS_DTYPE_BYTES(tensor.dtype), {tensor.shape, tensor.rank});
    const std::span bytes(static_cast<const std::byte *>(tensor.data), layout.total_bytes());
    tensor.data = buffers.emplace_back(gpu, bytes).data();
    operands.push_back(operand);
  }
}

measure::Contender contender_for(const Plan &plan, std::span<const int64_t> extents,
                                 std::span<const Operand> operands, const std::byte *src,
                                 std::byte *dst, const cuda::Device *gpu) {
  const size_t bytes = plan.workspace_bytes({.extents = extents});
  const auto holding = [](const auto &buffer) {
    return std::shared_ptr<std::byte>(buffer, buffer->data());
  };
  const auto workspace = gpu ? holding(std::make_shared<cuda::DeviceBuffer>(*gpu, bytes))
                             : holding(std::make_shared<std::vector<std::byte>>(bytes));
  const reaxis_call call{.size = sizeof call,
                         .extents = extents.data(),
                         .extent_count = extents.size(),
                         .workspace = workspace.get(),
                         .workspace_bytes = bytes,
                         .operands = operands.data(),
                         .operand_count = operands.size()};
  const bool is_plain = extents.empty() && operands.empty() && bytes == 0;
  return measure::repeating([plan, workspace, call, is_plain, src, dst] {
    check(reaxis_plan_run(plan.get(), src, dst, is_plain ? nullptr : &call));
  });
}

void check_outputs(const core::Request &request, std::span<const int64_t> extents,
                   const measure::Buffers &buffers, std::span<const measure::Contender> tiers,
                   bool in_place) {
  std::optional<std::vector<std::byte>> first_output;
  for (const measure::Contender &tier : tiers) {
    buffers.poison_destination();
    if (in_place)
      std::copy_n(buffers.source(), buffers.destination_bytes().size(), buffers.destination());
    tier(1);
    const std::span<const std::byte> output = buffers.destination_bytes();
    if (measure::only_rearranges(request)) {
      if (const auto error = measure::find_error(request, extents, buffers))
        core::fail(core::Fault::internal, &tier == tiers.data() ? "" : "with the generic kernel, ",
                   *error);
    } else if (!first_output) {
      first_output.emplace(output.begin(), output.end());
    } else if (!std::ranges::equal(output, *first_output)) {
      core::fail(core::Fault::internal, "the output differs from the generic kernel's");
    }
  }
}

} // namespace reaxis::cli
