// The parser and the printer of Schedule text.

#include "runtime/core/kernel/schedule.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"

#include <array>
#include <set>

namespace reaxis::core {

namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 2> tails_names = {"overlap", "scalar"};
constexpr std::array<std::string_view, 2> loads_names = {"direct", "gathered"};
constexpr std::array<std::string_view, 3> stores_names = {"cached", "streamed", "staged"};
constexpr std::array<std::string_view, 2> grid_names = {"fixed", "shifted"};
constexpr std::array<std::string_view, 2> side_names = {"src", "dst"};

template <typename Enum, size_t Count>
Enum read_choice(Scanner &scanner, const std::array<std::string_view, Count> &names) {
  for (size_t index = 0; index < Count; ++index)
    if (scanner.accept_word(names[index]))
      return static_cast<Enum>(index);
  scanner.expected("one of " + join(names, ", ", [](std::string_view name) { return name; }));
}

template <typename Read>
auto read_argument(Scanner &scanner, Read read) {
  scanner.expect('(');
  auto value = read();
  scanner.expect(')');
  return value;
}

template <typename Integer>
void read_integers(Scanner &scanner, std::vector<Integer> &values) {
  values.clear();
  scanner.list('(', ')', [&] { values.push_back(static_cast<Integer>(scanner.integer())); });
}

void read_field(Scanner &scanner, const std::string &field, Schedule &schedule) {
  if (field == "vector")
    schedule.vector_bytes = read_argument(scanner, [&] { return scanner.integer(); });
  else if (field == "least_bytes")
    schedule.least_bytes = read_argument(scanner, [&] { return scanner.bytes(); });
  else if (field == "tile")
    read_integers(scanner, schedule.tile);
  else if (field == "panel")
    read_integers(scanner, schedule.panel);
  else if (field == "block")
    read_integers(scanner, schedule.block);
  else if (field == "tile_order")
    read_integers(scanner, schedule.tile_order);
  else if (field == "panel_order")
    read_integers(scanner, schedule.panel_order);
  else if (field == "block_order")
    read_integers(scanner, schedule.block_order);
  else if (field == "tails")
    schedule.tails =
        read_argument(scanner, [&] { return read_choice<Schedule::Tails>(scanner, tails_names); });
  else if (field == "loads")
    schedule.loads =
        read_argument(scanner, [&] { return read_choice<Schedule::Loads>(scanner, loads_names); });
  else if (field == "stores")
    schedule.stores = read_argument(
        scanner, [&] { return read_choice<Schedule::Stores>(scanner, stores_names); });
  else if (field == "grid")
    schedule.grid =
        read_argument(scanner, [&] { return read_choice<Schedule::Grid>(scanner, grid_names); });
  else if (field == "prefetch")
    scanner.list('(', ')', [&] {
      const bool is_src = read_choice<Side>(scanner, side_names) == Side::src;
      (is_src ? schedule.prefetch_src : schedule.prefetch_dst) = true;
    });
  else
    fail(Fault::input, "schedule: unknown field ", quote(field),
         " (valid: vector, tile, panel, block, tile_order, panel_order, block_order, tails, loads, "
         "stores, grid, prefetch, least_bytes, otherwise)");
}

/// Reads fields up to the end of the text or, at some `depth`, a closing parenthesis.
Schedule read_schedule(Scanner &scanner, const Problem &problem, int depth) {
  Schedule schedule = scalar_schedule(problem);
  std::set<std::string> given;
  while (depth > 0 ? scanner.peek() != ')' : !scanner.at_end()) {
    const std::string field = scanner.word("a field, such as tile(...)");
    if (!given.insert(field).second)
      fail(Fault::input, "schedule: ", field, " is given twice");
    if (field != "otherwise")
      read_field(scanner, field, schedule);
    else if (depth == max_fallbacks)
      fail(Fault::input, "schedule: otherwise(...) nests at most ", max_fallbacks, " deep");
    else
      schedule.otherwise = {
          read_argument(scanner, [&] { return read_schedule(scanner, problem, depth + 1); })};
    scanner.accept_separator();
  }
  if (!given.contains("panel"))
    schedule.panel = schedule.tile;
  if (!given.contains("block"))
    schedule.block = schedule.panel;
  if (schedule.stores == Schedule::Stores::streamed && schedule.otherwise.empty() &&
      depth < max_fallbacks) {
    schedule.otherwise = {schedule};
    schedule.otherwise.front().stores = Schedule::Stores::staged;
    schedule.otherwise.front().grid = Schedule::Grid::fixed;
    schedule.otherwise.front().least_bytes = 0;
  }
  return schedule;
}

template <typename Integer>
std::string print_integers(std::string_view field, const std::vector<Integer> &values) {
  return concat(" ", field, "(",
                join(values, ",", [](Integer value) { return std::to_string(value); }), ")");
}

} // namespace

Schedule parse_schedule(std::string_view text, const Problem &problem) {
  const std::string fields = without_comments(text);
  Scanner scanner(fields, "schedule");
  scanner.advise("write fields as in tile(4,16) stores(cached) prefetch(src,dst)");
  Schedule schedule = read_schedule(scanner, problem, /*depth=*/0);
  if (const auto flaw = find_flaw(schedule, problem))
    fail(Fault::input, "schedule: ", *flaw);
  return schedule;
}

std::string to_string(const Schedule &schedule) {
  return concat(
      "vector(", schedule.vector_bytes, ")", print_integers("tile", schedule.tile),
      print_integers("panel", schedule.panel), print_integers("block", schedule.block),
      print_integers("tile_order", schedule.tile_order),
      print_integers("panel_order", schedule.panel_order),
      print_integers("block_order", schedule.block_order), " tails(",
      tails_names[static_cast<size_t>(schedule.tails)], ")",
      schedule.loads == Schedule::Loads::direct ? "" : " loads(gathered)", " stores(",
      stores_names[static_cast<size_t>(schedule.stores)], ")",
      schedule.grid == Schedule::Grid::fixed ? "" : " grid(shifted)", " prefetch(",
      schedule.prefetch_src ? "src" : "", schedule.prefetch_src && schedule.prefetch_dst ? "," : "",
      schedule.prefetch_dst ? "dst" : "", ")",
      schedule.least_bytes == 0 ? "" : concat(" least_bytes(", schedule.least_bytes, ")"),
      schedule.otherwise.empty() ? ""
                                 : " otherwise(" + to_string(schedule.otherwise.front()) + ")");
}

} // namespace reaxis::core
