// Runs random functions through every pipeline, against their generator's own evaluation.

#include "runtime/core/support/error.h"
#include "tests/compiler/random_function.h"
#include "tests/compiler/random_schedule.h"
#include "tools/workbench/function.h"

#include <gmock/gmock.h>

#include <cmath>

namespace reaxis::test {
namespace {

using workbench::FunctionOptions;
using Bytes = std::vector<std::byte>;

/// Follows each tensor, to show a write past its end.
constexpr size_t margin_bytes = 64;
constexpr std::byte filler{0x5a};

Bytes encoded(const DenseTensor &tensor, const Type &element) {
  Bytes bytes(tensor.elements.size() * element.bytes + margin_bytes, filler);
  for (size_t index = 0; index < tensor.elements.size(); ++index)
    encode(element, tensor.elements[index], &bytes[index * element.bytes]);
  return bytes;
}

/// The tensor level leaves the bits of a NaN open, and a sum of gradients the sign of a zero.
bool are_same(Value left, Value right) {
  return left == right || (std::isnan(left.real()) && std::isnan(right.real()));
}

/// What is wrong with the results of `text`, if anything.
std::string mismatch(const std::string &text, const FunctionOptions &options, const Type &element,
                     const Numbers &indices, const Tensors &inputs, const Tensors &expected) {
  std::unique_ptr<workbench::Function> compiled;
  try {
    compiled.reset(workbench::reaxis_compile_function(text, options));
  } catch (const core::Error &error) {
    return error.what();
  }

  std::vector<Bytes> buffers;
  std::vector<workbench::TensorView> views;
  for (const DenseTensor &input : inputs)
    views.push_back({buffers.emplace_back(encoded(input, element)).data(), input.shape});
  for (const DenseTensor &output : expected)
    views.push_back(
        {buffers.emplace_back(encoded(output, element).size(), filler).data(), output.shape});
  compiled->run(views, indices);

  for (size_t index = 0; index < inputs.size(); ++index)
    if (buffers[index] != encoded(inputs[index], element))
      return core::concat("input ", index, " was overwritten");
  for (size_t index = 0; index < expected.size(); ++index) {
    const Bytes &bytes = buffers[inputs.size() + index];
    if (Bytes(bytes.end() - margin_bytes, bytes.end()) != Bytes(margin_bytes, filler))
      return core::concat("result ", index, " was written past its end");
    for (size_t at = 0; at < expected[index].elements.size(); ++at)
      if (!are_same(decode(element, &bytes[at * element.bytes]), expected[index].elements[at]))
        return core::concat("result ", index, " is wrong at element ", at);
  }
  return "";
}

Tensors random_tensors(Random &random, const Type &element, const std::vector<Numbers> &shapes) {
  Tensors tensors;
  for (const Numbers &shape : shapes)
    tensors.push_back(random_tensor(random, element, shape));
  return tensors;
}

/// The gradient of each input, from what `function` makes of one unit in each place.
Tensors gradients_of(const RandomFunction &function, const Tensors &result_gradients) {
  Tensors inputs;
  for (const Numbers &shape : function.input_shapes)
    inputs.push_back({shape, std::vector<Value>(count_of(shape))});
  const auto loss = [&] {
    const Tensors results = function.evaluate(inputs);
    long double sum = 0;
    for (size_t index = 0; index < results.size(); ++index)
      for (size_t at = 0; at < results[index].elements.size(); ++at)
        sum += (conj(results[index].elements[at]) * result_gradients[index].elements[at]).real();
    return sum;
  };

  std::vector<Value> units{1};
  if (function.element.kind == Type::Kind::complex)
    units.emplace_back(0, 1);
  const long double at_zero = loss();
  Tensors gradients = inputs;
  for (size_t index = 0; index < inputs.size(); ++index)
    for (size_t at = 0; at < inputs[index].elements.size(); ++at)
      for (const Value unit : units) {
        inputs[index].elements[at] = unit;
        gradients[index].elements[at] += unit * (loss() - at_zero);
        inputs[index].elements[at] = 0;
      }
  return gradients;
}

std::string describe(const FunctionOptions &options, const std::string &text) {
  return core::concat("passes '", options.first_passes, "', lowering ", options.lowering, ", tile ",
                      options.tile, "\n", text);
}

/// The parameter is the seed.
using RandomFunctions = testing::TestWithParam<int>;

TEST_P(RandomFunctions, KeepTheirMeaning) {
  Random random(GetParam());
  const RandomFunction function = random_function(random, Ops::all);
  const Tensors inputs = random_tensors(random, function.element, function.input_shapes);
  const Tensors expected = function.evaluate(inputs);

  // That pattern of upstream's is wrong for a loop that changes the shape of what it carries.
  const std::string canonicalize =
      "canonicalize{disable-patterns='(anonymous namespace)::ForOpTensorCastFolder'}";
  const std::vector<std::string> first_passes{
      canonicalize + ",cse", "reaxis-import," + canonicalize + ",reaxis-import",
      "reaxis-import,reaxis-fuse", "reaxis-fuse,inline{default-pipeline=cse}",
      "reaxis-to-upstream"};
  const std::vector<std::string> baselines{"elementwise", "shuffle", "shuffle16"};
  for (const FunctionOptions &options : std::initializer_list<FunctionOptions>{
           {.lowering = "reaxis"},
           {.lowering = "loops"},
           {.lowering = random.pick(baselines), .tile = random.pick<int64_t>({2, 4, 8})},
           {.first_passes = random.pick(first_passes),
            .lowering = random.one_in(2) ? "reaxis" : "loops"}})
    EXPECT_EQ(mismatch(function.text, options, function.element, {1}, inputs, expected), "")
        << describe(options, function.text);
}

TEST_P(RandomFunctions, HaveTheRightAdjoint) {
  Random random(GetParam());
  const RandomFunction function = random_function(random, Ops::differentiable);
  Tensors result_gradients =
      function.evaluate(random_tensors(random, function.element, function.input_shapes));
  for (DenseTensor &gradient : result_gradients)
    gradient = random_tensor(random, function.element, gradient.shape);
  Numbers indices = function.dynamic_extents;
  indices.insert(indices.begin(), 1);

  const FunctionOptions options{.function = "f_adjoint",
                                .first_passes = random.one_in(2)
                                                    ? "reaxis-import,reaxis-adjoint"
                                                    : "reaxis-import,reaxis-fuse,reaxis-adjoint",
                                .lowering = random.one_in(3) ? "loops" : "reaxis"};
  EXPECT_EQ(mismatch(function.text, options, function.element, indices, result_gradients,
                     gradients_of(function, result_gradients)),
            "")
      << describe(options, function.text);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomFunctions, testing::Range(0, scaled(24)));

} // namespace
} // namespace reaxis::test
