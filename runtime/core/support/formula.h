// An integer that depends on what a call gives, beyond what a Size can say.

#pragma once

#include "runtime/core/support/size.h"

#include <memory>
#include <utility>
#include <vector>

namespace reaxis::core {

/// A sum of terms. Each is a Size, which may multiply an operation on two more Formulas. Like terms
/// are joined and constants folded as it is built, so with no symbols it is always a number.
class Formula {
public:
  enum class Op { add, multiply, divide, min, max };

  Formula(Size size = {});
  Formula(int64_t constant) : Formula(Size(constant)) {}

  /// Itself, if it is no more than that.
  std::optional<Size> size() const;
  std::optional<int64_t> constant() const;
  /// How many terms it takes to evaluate.
  int64_t weight() const;
  /// Whether it can be shown to be 0 or more, wherever no symbol is negative.
  bool is_never_negative() const;
  /// The quotient, if each term shows that it is whole.
  std::optional<Formula> divide_exactly(Size divisor) const;

  friend Formula operator+(const Formula &left, const Formula &right);
  friend Formula operator-(const Formula &left, const Formula &right);
  friend Formula operator*(const Formula &left, const Formula &right);
  /// Both are of numbers that are not negative. They round down, and take a divisor of 0 for 1.
  friend Formula operator/(const Formula &left, const Formula &right);
  friend Formula operator%(const Formula &left, const Formula &right);
  friend Formula min(const Formula &left, const Formula &right);
  friend Formula max(const Formula &left, const Formula &right);
  /// Whether they are written alike.
  bool operator==(const Formula &) const = default;

  /// Its value in the caller's kind of `numbers`, which divide only by positive ones:
  ///
  ///     Number size(Size);
  ///     Number apply(Op, Number, Number);
  template <typename Numbers>
  auto build(Numbers &numbers) const -> decltype(numbers.size(Size()));

private:
  struct Node;
  struct Term {
    Size factor;
    std::shared_ptr<const Node> node; ///< Null for 1.

    bool has_node_of(const Term &other) const;
    bool operator==(const Term &other) const {
      return factor == other.factor && has_node_of(other);
    }
  };

  Formula(Op op, const Formula &left, const Formula &right);
  void add(const Term &term);

  std::vector<Term> terms_; ///< None is 0. Those with no node come first, by their symbols.
};

struct Formula::Node {
  Op op;
  Formula left, right;
  int64_t weight;
};

template <typename Numbers>
auto Formula::build(Numbers &numbers) const -> decltype(numbers.size(Size())) {
  const auto value_of = [&](const Term &term) {
    if (!term.node)
      return numbers.size(term.factor);
    const auto left = term.node->left.build(numbers);
    const auto value = numbers.apply(term.node->op, left, term.node->right.build(numbers));
    return term.factor == 1 ? value : numbers.apply(Op::multiply, value, numbers.size(term.factor));
  };
  auto sum = terms_.empty() ? numbers.size(0) : value_of(terms_.front());
  for (size_t index = 1; index < terms_.size(); ++index)
    sum = numbers.apply(Op::add, sum, value_of(terms_[index]));
  return sum;
}

// So that Sizes find them too.
Formula min(const Formula &left, const Formula &right);
Formula max(const Formula &left, const Formula &right);

/// Of a dividend that is not negative.
Formula ceil_div(const Formula &dividend, const Formula &divisor);

/// The value of `formula` when `?i` is `symbols[i]`. Throws on overflow.
int64_t evaluate(const Formula &formula, std::span<const int64_t> symbols);
/// The same where a call must not fail any more. It wraps.
int64_t evaluate_unchecked(const Formula &formula, std::span<const int64_t> symbols);

} // namespace reaxis::core
