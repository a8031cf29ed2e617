#include "runtime/core/kernel/gpu/schedule.h"

#include "runtime/core/kernel/gpu/sweep.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/lines.h"
#include "runtime/core/support/scanner.h"

#include <set>

namespace reaxis::core::gpu {
namespace {

constexpr int64_t max_tile_elements = 1 << 20, max_pad_bytes = 128;

using Flaw = std::optional<std::string>;

Flaw find_flaw_in_cell(const Schedule &schedule, const Problem &problem, Side side) {
  const Box &cell = schedule.cell(side);
  const char *name = side == Side::src ? "load" : "store";
  if (cell.size() != problem.loops.size())
    return concat(name, " has ", cell.size(), " sizes for ", problem.loops.size(), " loops");
  for (size_t loop = 0; loop < cell.size(); ++loop) {
    const Size extent = problem.loops[loop].extent;
    const bool is_assumed = schedule.is_conditional() && !extent.is_constant();
    if (cell[loop] < 1 || schedule.tile[loop] % cell[loop] != 0)
      return concat(name, " has ", cell[loop], " along loop ", loop,
                    ", which does not divide the tile's ", schedule.tile[loop]);
    if (extent.factor % cell[loop] != 0 && !is_assumed)
      return concat(name, " has ", cell[loop], " along loop ", loop,
                    ", which does not divide its extent ", to_string(extent),
                    extent.is_constant() ? "" : "; add an otherwise(...)");
  }
  if (volume(cell) * problem.widest_element_bytes() > max_cell_bytes)
    return concat(name, " holds more than ", max_cell_bytes, " bytes");
  return std::nullopt;
}

Flaw find_flaw_in_shared_memory(const Schedule &schedule, const Problem &problem) {
  if (schedule.pad_bytes.size() != problem.loops.size())
    return concat("pad has ", schedule.pad_bytes.size(), " sizes for ", problem.loops.size(),
                  " loops");
  for (size_t loop = 0; loop < problem.loops.size(); ++loop) {
    const int64_t pad = schedule.pad_bytes[loop];
    if (pad < 0 || pad > max_pad_bytes)
      return concat("a pad of ", pad, " bytes is out of range (valid: 0 to ", max_pad_bytes, ")");
    if (pad != 0 && !schedule.takes_pad(loop))
      return concat("pad would cut the cell of store along loop ", loop);
  }
  for (const int64_t lanes : schedule.idle_lanes)
    if (lanes < 0 || lanes >= warp_lanes)
      return concat(lanes, " idle lanes are out of range (valid: 0 to ", warp_lanes - 1, ")");
  if (const int64_t bytes = SharedLayout(problem, schedule).bytes; bytes > max_shared_bytes)
    return concat("the tile takes ", bytes, " bytes of shared memory, above the limit of ",
                  max_shared_bytes);
  return std::nullopt;
}

std::vector<int64_t> read_sizes(Scanner &scanner, const std::string &field, size_t count) {
  std::vector<int64_t> sizes;
  scanner.list('(', ')', [&] { sizes.push_back(scanner.integer()); });
  if (sizes.size() != count)
    fail(Fault::input, "schedule: ", field, " takes ", count, " numbers, not ", sizes.size());
  return sizes;
}

Schedule read_fields(Scanner &scanner, size_t loop_count, bool is_fallback) {
  Schedule schedule{.load = Box(loop_count, 1)};
  std::set<std::string> given;
  while (is_fallback ? !scanner.accept(')') : !scanner.at_end()) {
    const std::string field = scanner.word("a field, such as tile(...)");
    if (!given.insert(field).second)
      fail(Fault::input, "schedule: ", field, " is given twice");
    if (field == "threads") {
      schedule.threads = read_sizes(scanner, field, 1).front();
    } else if (field == "tile") {
      schedule.tile = read_sizes(scanner, field, loop_count);
    } else if (field == "load") {
      schedule.load = read_sizes(scanner, field, loop_count);
    } else if (field == "store") {
      schedule.store = read_sizes(scanner, field, loop_count);
    } else if (field == "pad") {
      schedule.pad_bytes = read_sizes(scanner, field, loop_count);
    } else if (field == "idle") {
      std::ranges::copy(read_sizes(scanner, field, 2), schedule.idle_lanes.begin());
    } else if (field == "otherwise" && !is_fallback) {
      scanner.expect('(');
      schedule.otherwise = {read_fields(scanner, loop_count, true)};
    } else {
      fail(Fault::input, "schedule: a GPU has no field ", quote(field),
           " here (valid: threads, tile, load, store, pad, idle, and one otherwise)");
    }
    scanner.accept_separator();
  }
  if (!given.contains("tile"))
    fail(Fault::input, "schedule: a GPU needs a tile(...)");
  if (schedule.uses_shared_memory())
    schedule.pad_bytes.resize(loop_count);
  return schedule;
}

} // namespace

Flaw find_flaw(const Schedule &schedule, const Problem &problem) {
  if (schedule.threads < 1 || schedule.threads > max_threads || schedule.threads % warp_lanes != 0)
    return concat("threads is ", schedule.threads, ", and must be a multiple of ", warp_lanes,
                  " up to ", max_threads);
  if (schedule.tile.size() != problem.loops.size())
    return concat("tile has ", schedule.tile.size(), " sizes for ", problem.loops.size(), " loops");
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    if (const Size extent = problem.loops[loop].extent;
        schedule.tile[loop] < 1 || (extent.is_constant() && schedule.tile[loop] > extent.factor))
      return concat("tile has ", schedule.tile[loop], " along loop ", loop, ", whose extent is ",
                    to_string(extent));
  if (volume(schedule.tile) > max_tile_elements)
    return concat("the tile holds more than ", max_tile_elements, " elements");
  for (const Side side : {Side::src, Side::dst})
    if (Flaw flaw = find_flaw_in_cell(schedule, problem, side))
      return flaw;
  if (schedule.uses_shared_memory()) {
    if (Flaw flaw = find_flaw_in_shared_memory(schedule, problem))
      return flaw;
  } else if (!schedule.pad_bytes.empty() || schedule.idle_lanes != Schedule().idle_lanes) {
    return "pad and idle are for shared memory, and so need a store(...)";
  }
  return schedule.is_conditional() ? find_flaw(schedule.otherwise.front(), problem) : std::nullopt;
}

Schedule parse_schedule(std::string_view text, const Problem &problem) {
  const std::string fields = without_comments(text);
  Scanner scanner(fields, "schedule");
  scanner.advise("write fields as in tile(64,64) load(4,4) store(1,4)");
  Schedule schedule = read_fields(scanner, problem.loops.size(), false);
  if (const Flaw flaw = find_flaw(schedule, problem))
    fail(Fault::input, "schedule: ", *flaw);
  return schedule;
}

std::string to_string(const Schedule &schedule) {
  std::string text = concat("threads(", schedule.threads, ") tile(", join(schedule.tile), ") load(",
                            join(schedule.load), ")");
  if (schedule.uses_shared_memory())
    text += concat(" store(", join(schedule.store), ") pad(", join(schedule.pad_bytes), ") idle(",
                   join(schedule.idle_lanes), ")");
  return schedule.is_conditional()
             ? concat(text, " otherwise(", to_string(schedule.otherwise.front()), ")")
             : text;
}

} // namespace reaxis::core::gpu
