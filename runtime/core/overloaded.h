#pragma once

#include <variant>

namespace reaxis::core {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Calls the one of `cases` that takes what `variant` holds.
template <typename Variant, typename... Cases>
decltype(auto) match(const Variant &variant, Cases... cases) {
  return std::visit(Overloaded<Cases...>{cases...}, variant);
}

} // namespace reaxis::core
