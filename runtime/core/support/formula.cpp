#include "runtime/core/support/formula.h"

#include "runtime/core/support/error.h"

#include <algorithm>

namespace reaxis::core {
namespace {

using Op = Formula::Op;

struct Integers {
  std::span<const int64_t> symbols;
  bool has_overflowed = false;

  int64_t size(Size size) {
    int64_t value = size.factor;
    for (uint64_t rest = size.symbols; rest != 0; rest &= rest - 1)
      value = apply(Op::multiply, value, symbols[std::countr_zero(rest)]);
    return value;
  }

  int64_t apply(Op op, int64_t left, int64_t right) {
    switch (op) {
    case Op::add:
      has_overflowed |= __builtin_add_overflow(left, right, &left);
      return left;
    case Op::multiply:
      has_overflowed |= __builtin_mul_overflow(left, right, &left);
      return left;
    case Op::divide:
      return left / right;
    case Op::min:
      return std::min(left, right);
    case Op::max:
      break;
    }
    return std::max(left, right);
  }
};

} // namespace

bool Formula::Term::has_node_of(const Term &other) const {
  return node == other.node ||
         (node && other.node && node->op == other.node->op && node->weight == other.node->weight &&
          node->left == other.node->left && node->right == other.node->right);
}

Formula::Formula(Size size) { add({size}); }

Formula::Formula(Op op, const Formula &left, const Formula &right)
    : terms_{{1, std::make_shared<Node>(Node{op, left, right, left.weight() + right.weight()})}} {}

void Formula::add(const Term &term) {
  if (term.factor == 0)
    return;
  const auto like = std::ranges::find_if(terms_, [&](const Term &other) {
    return other.factor.symbols == term.factor.symbols && other.has_node_of(term);
  });
  if (like == terms_.end()) {
    const auto later = std::ranges::find_if(terms_, [&](const Term &other) {
      return !term.node && (other.node || other.factor.symbols > term.factor.symbols);
    });
    terms_.insert(later, term);
    return;
  }
  const Size before = like->factor;
  if (__builtin_add_overflow(before.factor, term.factor.factor, &like->factor.factor))
    fail(Fault::input, "the sum of ", to_string(before), " and ", to_string(term.factor),
         overflow_text);
  if (like->factor.factor == 0)
    terms_.erase(like);
}

std::optional<Size> Formula::size() const {
  if (terms_.empty())
    return Size();
  return terms_.size() == 1 && !terms_.front().node ? std::optional(terms_.front().factor)
                                                    : std::nullopt;
}

std::optional<int64_t> Formula::constant() const {
  const std::optional<Size> plain = size();
  return plain && plain->is_constant() ? std::optional(plain->factor) : std::nullopt;
}

int64_t Formula::weight() const {
  int64_t total = 1;
  for (const Term &term : terms_)
    total += term.node ? 1 + term.node->weight : 1;
  return total;
}

bool Formula::is_never_negative() const {
  return std::ranges::all_of(terms_, [](const Term &term) {
    if (term.factor.factor < 0 || !term.node || term.node->op == Op::divide)
      return term.factor.factor > 0;
    const bool left = term.node->left.is_never_negative();
    const bool right = term.node->right.is_never_negative();
    return term.node->op == Op::max ? left || right : left && right;
  });
}

std::optional<Formula> Formula::divide_exactly(Size divisor) const {
  Formula quotient;
  for (const Term &term : terms_) {
    const std::optional<Size> factor = core::divide_exactly(term.factor, divisor);
    if (!factor)
      return std::nullopt;
    quotient.add({*factor, term.node});
  }
  return quotient;
}

Formula operator+(const Formula &left, const Formula &right) {
  Formula sum = left;
  for (const Formula::Term &term : right.terms_)
    sum.add(term);
  return sum;
}

Formula operator-(const Formula &left, const Formula &right) { return left + right * -1; }

Formula operator*(const Formula &left, const Formula &right) {
  Formula product;
  for (const Formula::Term &first : left.terms_) {
    for (const Formula::Term &second : right.terms_) {
      if ((first.node && second.node) || (first.factor.symbols & second.factor.symbols) != 0)
        return {Op::multiply, left, right};
      product.add({first.factor * second.factor, first.node ? first.node : second.node});
    }
  }
  return product;
}

Formula operator/(const Formula &left, const Formula &right) {
  const std::optional<Size> divisor = right.size();
  if (left == 0 || divisor == Size(0))
    return left;
  if (const auto quotient = divisor ? left.divide_exactly(*divisor) : std::nullopt)
    return *quotient;
  if (!right.constant())
    return {Op::divide, left, max(right, 1)};
  // What is whole in a polynomial need not wait for the call.
  Formula whole, rest;
  for (const Formula::Term &term : left.terms_) {
    if (term.factor.factor % divisor->factor == 0)
      whole.add({*divide_exactly(term.factor, *divisor), term.node});
    else
      rest.add(term);
  }
  const std::optional<int64_t> known = rest.constant();
  if (!known)
    return {Op::divide, left, right};
  return whole + (*known / divisor->factor - (*known % divisor->factor < 0 ? 1 : 0));
}

Formula operator%(const Formula &left, const Formula &right) {
  const std::optional<Size> divisor = right.size();
  return divisor && left.divide_exactly(*divisor) ? 0 : left - left / right * max(right, 1);
}

Formula min(const Formula &left, const Formula &right) {
  if (left.constant() && right.constant())
    return std::min(*left.constant(), *right.constant());
  return (right - left).is_never_negative()   ? left
         : (left - right).is_never_negative() ? right
                                              : Formula(Op::min, left, right);
}

Formula max(const Formula &left, const Formula &right) {
  if (left.constant() && right.constant())
    return std::max(*left.constant(), *right.constant());
  return (left - right).is_never_negative()   ? left
         : (right - left).is_never_negative() ? right
                                              : Formula(Op::max, left, right);
}

Formula ceil_div(const Formula &dividend, const Formula &divisor) {
  const std::optional<int64_t> top = dividend.constant(), bottom = divisor.constant();
  if (top && bottom > 0)
    return ceil_div(*top, *bottom);
  const std::optional<Size> size = divisor.size();
  if (const auto quotient = size ? dividend.divide_exactly(*size) : std::nullopt)
    return *quotient;
  return (dividend + max(divisor, 1) - 1) / divisor;
}

int64_t evaluate(const Formula &formula, std::span<const int64_t> symbols) {
  Integers integers{symbols};
  const int64_t value = formula.build(integers);
  if (integers.has_overflowed)
    fail(Fault::input, "a size overflows 64 bits for the extents given");
  return value;
}

int64_t evaluate_unchecked(const Formula &formula, std::span<const int64_t> symbols) {
  Integers integers{symbols};
  return formula.build(integers);
}

} // namespace reaxis::core
