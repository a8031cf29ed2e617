#include "tests/compiler/function_writer.h"

#include <algorithm>
#include <utility>

namespace reaxis::test {
namespace {

/// Nested lists, which take their elements from `next`.
std::string dense_literal(const Type &element, std::span<const int64_t> shape, const Value *&next) {
  if (shape.empty())
    return mlir_literal(element, *next++);
  std::vector<std::string> rows(shape.front());
  std::ranges::generate(rows, [&] { return dense_literal(element, shape.subspan(1), next); });
  return "[" + list_of(rows) + "]";
}

} // namespace

Numbers sizes_of(const Extents &extents) {
  Numbers sizes(extents.size());
  std::ranges::transform(extents, sizes.begin(), &Extent::size);
  return sizes;
}

Extents static_extents(const Numbers &shape) {
  Extents extents(shape.size());
  std::ranges::transform(shape, extents.begin(), [](int64_t size) { return Extent{size}; });
  return extents;
}

std::string Tensor::type() const {
  std::string text = "tensor<";
  for (const Extent extent : extents)
    text += extent.is_dynamic ? "?x" : text_of(extent.size, "x");
  return text + mlir_type(element) + ">";
}

std::string mlir_type(const Type &element) {
  switch (element.kind) {
  case Type::Kind::boolean:
    return "i1";
  case Type::Kind::unsigned_int:
    return text_of("ui", 8 * element.bytes);
  case Type::Kind::complex:
    return text_of("complex<f", 4 * element.bytes, ">");
  default:
    return element.name;
  }
}

std::string mlir_literal(const Type &element, Value value) {
  if (element.kind == Type::Kind::complex)
    return text_of("(", std::fixed, value.real(), ", ", value.imag(), ")");
  if (element.kind == Type::Kind::real)
    return text_of(std::fixed, value.real());
  return text_of(value.real());
}

Tensors Block::evaluate(Frame frame, const Tensors &inputs) const {
  for (size_t index = 0; index < arguments.size(); ++index)
    frame[arguments[index].name] = inputs[index];
  for (const auto &step : steps)
    step(frame);
  return values_of(results, frame);
}

Tensors values_of(const std::vector<Tensor> &tensors, const Frame &frame) {
  Tensors values(tensors.size());
  std::ranges::transform(tensors, values.begin(),
                         [&](const Tensor &tensor) { return frame.at(tensor.name); });
  return values;
}

std::string FunctionWriter::write(const std::string &op) {
  const std::string name = new_name();
  block.text += text_of("  ", name, " = ", op, "\n");
  return name;
}

void FunctionWriter::write(const std::vector<Tensor> &results, const std::string &op,
                           std::function<Tensors(const Frame &)> evaluate) {
  block.text += text_of("  ", list_of(results, &Tensor::name), " = ", op, "\n");
  block.steps.emplace_back([results, evaluate = std::move(evaluate)](Frame &frame) {
    const Tensors values = evaluate(frame);
    for (size_t index = 0; index < results.size(); ++index)
      frame[results[index].name] = {results[index].shape(), values[index].elements};
  });
  std::ranges::copy_if(results, std::back_inserter(block.visible),
                       [&](const Tensor &result) { return result.element == element; });
}

Tensor FunctionWriter::write(Tensor result, const std::string &op, const Tensor &source,
                             std::function<DenseTensor(const DenseTensor &)> evaluate) {
  write({result}, op, [source, evaluate = std::move(evaluate)](const Frame &frame) {
    return Tensors{evaluate(frame.at(source.name))};
  });
  return result;
}

Block FunctionWriter::nest(const std::vector<Tensor> &arguments,
                           const std::function<std::vector<Tensor>()> &fill) {
  Block outer = std::exchange(block, {.visible = block.visible, .arguments = arguments});
  block.visible.insert(block.visible.end(), arguments.begin(), arguments.end());
  block.results = fill();
  return std::exchange(block, std::move(outer));
}

std::string FunctionWriter::index(int64_t value) {
  const std::string constant = write(text_of("arith.constant ", value, " : index"));
  return random.one_in(4) ? constant : write(text_of("arith.muli ", constant, ", %one : index"));
}

std::string FunctionWriter::dynamic_indices(const Extents &extents, const Tensor *neighbour) {
  const Numbers known = neighbour ? neighbour->shape() : Numbers();
  std::vector<std::string> indices;
  for (const Extent extent : extents) {
    if (!extent.is_dynamic)
      continue;
    const auto same = std::ranges::find(known, extent.size);
    if (!neighbour || same == known.end() || random.one_in(3)) {
      indices.push_back(index(extent.size));
      continue;
    }
    const std::string axis = write(text_of("arith.constant ", same - known.begin(), " : index"));
    indices.push_back(
        write(text_of("tensor.dim ", neighbour->name, ", ", axis, " : ", neighbour->type())));
  }
  return list_of(indices);
}

Tensor FunctionWriter::conform(const Tensor &source, const Extents &extents) {
  if (source.extents == extents)
    return source;
  const Tensor result = new_tensor(extents);
  if (source.shape() == result.shape() && !random.one_in(4))
    return write(result, text_of("tensor.cast ", source.typed(), " to ", result.type()), source,
                 std::identity());
  const std::string indices = dynamic_indices(extents, &source);
  return write(result,
               text_of("reaxis.reshape ", source.name,
                       indices.empty() ? "" : " extents(" + indices + ")", " : ", source.type(),
                       " -> ", result.type()),
               source, std::identity());
}

Tensor FunctionWriter::constant(const Numbers &shape) {
  // `arith.constant` has no unsigned tensors.
  const Type type = element.kind == Type::Kind::unsigned_int ? "i32" : element;
  Tensor result{new_name(), type, static_extents(shape)};
  DenseTensor value = random_tensor(random, element, shape);
  const Value *next = value.elements.data();
  std::string literal;
  if (!value.elements.empty() && random.one_in(2)) {
    std::ranges::fill(value.elements, Value(*next));
    literal = mlir_literal(type, *next);
  } else if (!value.elements.empty()) {
    literal = dense_literal(type, shape, next);
  }
  write({result}, text_of("arith.constant dense<", literal, "> : ", result.type()),
        [value](const Frame &) { return Tensors{value}; });
  if (type == element)
    return result;
  const Tensor converted = new_tensor(result.extents);
  return write(converted, text_of("reaxis.cast ", result.typed(), " -> ", converted.type()), result,
               std::identity());
}

Tensor FunctionWriter::pick() {
  const int64_t last = std::ssize(block.visible) - 1;
  return block.visible[random.between(random.one_in(3) ? 0 : std::max<int64_t>(last - 1, 0), last)];
}

Tensor FunctionWriter::pick(const Extents &extents) {
  const Numbers shape = sizes_of(extents);
  for (int attempt = 0; attempt < 12; ++attempt) {
    const Tensor candidate = pick();
    if (attempt < 4 ? candidate.shape() == shape : count_of(candidate.shape()) == count_of(shape))
      return conform(candidate, extents);
  }
  return conform(constant(shape), extents);
}

Tensor FunctionWriter::destination(const Extents &extents) {
  if (!random.one_in(3))
    return pick(extents);
  Tensor empty = new_tensor(extents);
  empty.name = write(text_of("tensor.empty(", dynamic_indices(extents), ") : ", empty.type()));
  return empty;
}

} // namespace reaxis::test
