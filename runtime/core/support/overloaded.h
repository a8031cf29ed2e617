#pragma once

#include <variant>

namespace reaxis::core {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <typename>
inline constexpr bool is_variant = false;
template <typename... Kinds>
inline constexpr bool is_variant<std::variant<Kinds...>> = true;

/// Calls the one of `cases` that takes what `variant` holds. Of a variant within it, cases take
/// either each kind or the whole, so a kind that none takes does not compile.
template <typename Variant, typename... Cases>
decltype(auto) match(Variant &&variant, const Cases &...cases) {
  if constexpr (is_variant<std::remove_cvref_t<Variant>>)
    return std::visit([&](auto &held) -> decltype(auto) { return match(held, cases...); }, variant);
  else
    return Overloaded<Cases...>{cases...}(variant);
}

} // namespace reaxis::core
