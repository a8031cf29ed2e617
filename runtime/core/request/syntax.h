// What the parts of the parser of request text share. Each `parse_STEP` reads what follows the name
// of that step, and appends it.

#pragma once

#include "runtime/core/request/request.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <functional>

namespace reaxis::core {

inline constexpr std::array<std::string_view, 4> pad_mode_names = {"constant", "edge", "reflect",
                                                                   "wrap"};

/// What a bare `?` stands for in a type whose earlier axes hold the symbols `used`.
inline Size next_symbol(uint64_t used) {
  return Size::symbol(std::min(std::countr_one(used), max_symbols - 1));
}

/// A list in round or square brackets.
void parse_list(Scanner &scanner, const std::function<void()> &read_item);
/// One integer, or a list of them.
std::vector<int64_t> parse_integers(Scanner &scanner);
/// Extents in brackets, where `?` reads as -1.
Shape parse_shape(Scanner &scanner);

struct Parameter {
  std::string_view name;
  std::function<void()> read;
  bool is_required = true;
};

/// The arguments of `step`, as in Python: by their place, and then by name. Any that `read_leading`
/// takes come first.
void parse_call(Scanner &scanner, std::string_view step, std::span<const Parameter> parameters,
                const std::function<void()> &read_leading = {});

void parse_slice(Scanner &scanner, Request &request);
void parse_unslice(Scanner &scanner, Request &request);
void parse_pad(Scanner &scanner, Request &request);
void parse_pad_to(Scanner &scanner, Request &request);
void parse_unpad(Scanner &scanner, Request &request);
void parse_roll(Scanner &scanner, Request &request);
void parse_repeat(Scanner &scanner, Request &request);
void parse_sum(Scanner &scanner, Request &request);

void parse_scale(Scanner &scanner, Request &request);
void parse_divide(Scanner &scanner, Request &request);
void parse_offset(Scanner &scanner, Request &request);
void parse_normalize(Scanner &scanner, Request &request);
void parse_clip(Scanner &scanner, Request &request);

} // namespace reaxis::core
