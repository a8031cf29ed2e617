#include "compiler/planner/styles.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <ranges>

namespace reaxis::compiler {

namespace {

using Stores = core::Schedule::Stores;
using Loads = core::Schedule::Loads;
using enum core::Side;
using enum Stores;
using enum Loads;

enum Prefetch { neither = 0, source = 1, destination = 2, both = 3 };

struct Row {
  std::string_view name;
  Stores stores;
  int64_t dst_run_bytes, src_run_bytes, block_kib;
  core::Side tile_walk, block_walk;
  Prefetch prefetch;
  Loads loads = direct;
};

// clang-format off
constexpr Row rows[] = {
    // name             stores      runs     block  tiles blocks prefetch
    {"long",            cached,   4096,   64,   32,  dst,  dst,  neither},
    {"square",          cached,    512,  256,   32,  dst,  dst,  neither},
    {"small",           cached,    256,  128,    4,  dst,  dst,  neither},
    {"wide",            cached,     64, 4096,   32,  src,  src,  neither},
    {"across",          cached,    256,   64,   32,  src,  dst,  neither},
    {"across-square",   cached,    512,  256,   32,  src,  dst,  neither},
    {"strip-ahead",     cached,   4096,    0,    4,  dst,  dst,  destination},
    {"square-ahead",    cached,    512,  256,    4,  dst,  dst,  destination},
    {"long-ahead",      cached,   1024,   64,    8,  dst,  dst,  destination},
    {"short-ahead",     cached,    256,   64,    4,  dst,  dst,  destination},
    {"wide-ahead",      cached,    128,  256,    8,  dst,  src,  destination},
    {"long-both",       cached,   4096,   64,    4,  dst,  dst,  both},
    {"square-both",     cached,    256,  256,    4,  src,  src,  both},
    {"large-both",      cached,   1024,  256,   32,  dst,  dst,  both},
    {"band-both",       cached,    512,   64,  128,  dst,  src,  both},
    {"ribbon-both",     cached,    512,    0,   64,  dst,  src,  both},
    {"wide-both",       cached,     64, 1024,   16,  src,  src,  both},
    {"gather-ahead",    cached,    512,  128,   16,  dst,  dst,  destination, gathered},
    {"gather-plain",    cached,    512,  128,   16,  dst,  dst,  neither, gathered},
    {"gather",          cached,    256,  128,   16,  dst,  dst,  both,    gathered},

    {"stream-64",       streamed,   64,   64,   32,  dst,  src,  neither},
    {"stream-128",      streamed,  128,   64,   32,  dst,  src,  neither},
    {"stream-long",     streamed, 4096,   64,   32,  dst,  dst,  neither},
    {"stream-128-near", streamed,  128,   64,   32,  dst,  src,  source},
    {"stream-128-far",  streamed,  128,   64,  128,  dst,  src,  source},
    {"stream-256-far",  streamed,  256,   64,  128,  dst,  src,  source},
    {"stream-square",   streamed,  256,  256,    8,  src,  src,  source},
    {"stream-2k-near",  streamed, 2048,   64,    8,  dst,  src,  source},
    {"stream-gather",   streamed,  128,  256,   64,  dst,  src,  source,  gathered},

    {"stage-128-near",  staged,    128,   64,   32,  dst,  dst,  source},
    {"stage-128-far",   staged,    128,   64,  128,  dst,  dst,  source},
    {"stage-128-wide",  staged,    128,  256,  256,  src,  dst,  source},
    {"stage-256",       staged,    256,  128,  256,  src,  dst,  source},
    {"stage-256-thin",  staged,    256,   32,  128,  src,  dst,  source},
    {"stage-512-near",  staged,    512,   64,    8,  dst,  dst,  source},
    {"stage-512",       staged,    512,   64,   32,  dst,  dst,  source},
    {"stage-512-far",   staged,    512,   64,  128,  dst,  dst,  source},
    {"stage-2k-near",   staged,   2048,   64,    8,  dst,  dst,  source},
    {"stage-gather",    staged,    256,  128,  128,  src,  dst,  source,  gathered},
};
constexpr Row thin_rows[] = {
    {"thin",            cached,    512,  256,   32,  dst,  dst,  neither},
    {"thin-long",       cached,   4096,   64,   32,  dst,  dst,  neither},
    {"thin-both",       cached,   1024,  256,   32,  dst,  dst,  both},
};
// clang-format on

Recipe blocking_of(const Row &row) {
  return {.dst_run_bytes = row.dst_run_bytes,
          .panel_src_run_bytes = row.src_run_bytes,
          .block_bytes = row.block_kib << 10,
          .tile_walk = row.tile_walk,
          .block_walk = row.block_walk,
          .stores = row.stores,
          .prefetch_src = (row.prefetch & source) != 0,
          .prefetch_dst = (row.prefetch & destination) != 0,
          .loads = row.loads};
}

std::vector<Style> list_styles() {
  std::vector<Style> styles = {{"modelled"}};
  const auto add = [&](std::string_view name, Stores stores, const std::optional<Recipe> &recipe) {
    styles.push_back({std::string(name), 0, stores, recipe});
    // The model ranks tiles by their instructions, and what they do to the caches can upset that.
    for (size_t rank = 1; rank < (stores == cached ? 5 : stores == staged ? 3 : 2); ++rank)
      styles.push_back({core::concat(name, "/", rank + 1), rank, stores, recipe});
  };
  add("cached", cached, std::nullopt);
  add("streamed", streamed, std::nullopt);
  add("staged", staged, std::nullopt);
  for (const Row &row : rows)
    add(row.name, row.stores, blocking_of(row));
  for (const Row &row : thin_rows) {
    styles.push_back({std::string(row.name), 0, cached, blocking_of(row), true});
    styles.push_back({core::concat(row.name, "/2"), 1, cached, blocking_of(row), true});
  }
  return styles;
}

} // namespace

const std::vector<Style> &all_styles() {
  static const std::vector<Style> styles = list_styles();
  return styles;
}

std::vector<Style> find_styles(std::string_view names) {
  std::vector<Style> found;
  for (const auto word : std::views::split(names, ' ')) {
    const std::string_view name(word.begin(), word.end());
    const auto style = std::ranges::find(all_styles(), name, &Style::name);
    if (style == all_styles().end())
      core::fail(core::Fault::internal, "there is no style '", name, "'");
    found.push_back(*style);
  }
  return found;
}

} // namespace reaxis::compiler
