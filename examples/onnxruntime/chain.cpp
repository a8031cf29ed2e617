#include "chain.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

namespace reaxis::onnx {
namespace {

std::vector<int64_t> parse_list(const std::string &text) {
  std::vector<int64_t> numbers;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const char *end = item.data() + item.size();
    const auto [stop, error] = std::from_chars(item.data(), end, numbers.emplace_back());
    if (error != std::errc() || stop != end)
      fail("'" + item + "' is not an integer");
  }
  return numbers;
}

/// They go into a request, so nothing but numbers may pass.
std::string read_values(const std::string &text) {
  if (text.empty())
    return text;
  if (text.front() != '[' || text.find_first_not_of("0123456789+-.,einfa", 1) + 1 != text.size() ||
      text.back() != ']')
    fail("'" + text + "' is not a list of numbers in brackets");
  return text.substr(1, text.size() - 2);
}

} // namespace

Chain::Chain(std::string_view text) {
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const size_t open = word.find('('), close = word.find(')');
    const Operator known = find_operator(word.substr(0, open));
    if (!known || close == std::string::npos || close < open)
      fail("'" + word + "' is not a known operator with its arguments in parentheses");
    const std::string list = word.substr(open + 1, close - open - 1);
    const bool takes_operand = list == "?";
    links_.push_back({word.substr(0, open), known, parse_list(takes_operand ? "" : list),
                      read_values(word.substr(close + 1)), takes_operand});
    operand_count_ += takes_operand;
  }
  if (links_.empty())
    fail("the chain has no operators");
}

Movement Chain::resolve(NumberSpan input_shape, std::span<const NumberSpan> operands) const {
  Movement movement;
  movement.shape.assign(input_shape);
  movement.steps.reserve(32 * links_.size());
  auto operand = operands.begin();
  for (const Link &link : links_) {
    const NumberSpan arguments = link.takes_operand ? *operand++ : link.arguments;
    try {
      link.apply(movement, {arguments, link.values});
    } catch (const std::invalid_argument &error) {
      fail(link.name + bracketed(arguments) + " of the shape " + bracketed(movement.shape) + ": " +
           error.what());
    }
  }
  return movement;
}

} // namespace reaxis::onnx
