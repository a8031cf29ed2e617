// Writes MLIR functions op by op, and beside each op the code that evaluates it.

#pragma once

#include "tests/compiler/random_function.h"

#include <map>
#include <sstream>

namespace reaxis::test {

template <typename... Parts>
std::string text_of(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// `spell` of each item, with commas between.
template <typename List, typename Spell = std::identity>
std::string list_of(const List &items, Spell spell = {}) {
  std::string text;
  for (const auto &item : items)
    text += text_of(text.empty() ? "" : ", ", std::invoke(spell, item));
  return text;
}

/// An extent that is known here, but that a type may hide.
struct Extent {
  int64_t size;
  bool is_dynamic = false;
  bool operator==(const Extent &) const = default;
};
using Extents = std::vector<Extent>;

Numbers sizes_of(const Extents &extents);
Extents static_extents(const Numbers &shape);

/// An SSA value.
struct Tensor {
  std::string name;
  Type element;
  Extents extents;

  int64_t rank() const { return std::ssize(extents); }
  Numbers shape() const { return sizes_of(extents); }
  std::string type() const;
  /// `%name : type`
  std::string typed() const { return name + " : " + type(); }
};

std::string mlir_type(const Type &element);
std::string mlir_literal(const Type &element, Value value);

/// The value of each name.
using Frame = std::map<std::string, DenseTensor>;

struct Block {
  std::string text;
  std::vector<std::function<void(Frame &)>> steps;
  /// The tensors that the next op may use.
  std::vector<Tensor> visible;
  std::vector<Tensor> arguments, results;

  /// `frame` has the values from outside.
  Tensors evaluate(Frame frame, const Tensors &inputs) const;
};

Tensors values_of(const std::vector<Tensor> &tensors, const Frame &frame);

class FunctionWriter {
public:
  FunctionWriter(Random &random, Type element) : random(random), element(std::move(element)) {}

  std::string new_name() { return text_of("%v", name_count_++); }
  Tensor new_tensor(Extents extents) { return {new_name(), element, std::move(extents)}; }

  /// Writes an op that the evaluation does not need, and returns the name of its result.
  std::string write(const std::string &op);
  void write(const std::vector<Tensor> &results, const std::string &op,
             std::function<Tensors(const Frame &)> evaluate);
  /// Writes an op whose result depends on `source` alone.
  Tensor write(Tensor result, const std::string &op, const Tensor &source,
               std::function<DenseTensor(const DenseTensor &)> evaluate);

  /// The block of the ops that `fill` writes, whose results it returns.
  Block nest(const std::vector<Tensor> &arguments,
             const std::function<std::vector<Tensor>()> &fill);

  /// An index that the compiler may or may not be able to fold.
  std::string index(int64_t value);
  /// An index for each dynamic extent, often read from `neighbour`.
  std::string dynamic_indices(const Extents &extents, const Tensor *neighbour = nullptr);
  /// `source` cast or reshaped to `extents`.
  Tensor conform(const Tensor &source, const Extents &extents);
  Tensor constant(const Numbers &shape);
  /// A visible tensor, most often a recent one.
  Tensor pick();
  /// A tensor of these extents, if possible made from a visible one.
  Tensor pick(const Extents &extents);
  /// An `outs` operand: a new tensor, or one that other ops may use.
  Tensor destination(const Extents &extents);

  Random &random;
  const Type element;
  Block block;

private:
  int name_count_ = 0;
};

} // namespace reaxis::test
