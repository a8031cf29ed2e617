// All text in the drawing comes from our own printers, which give nothing that XML would escape.

#include "tools/reaxis/diagram.h"

#include "compiler/driver/explain.h"
#include "runtime/core/kernel/schedule.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <utility>

namespace reaxis::cli {
namespace {

using core::concat;

constexpr int margin = 24;
constexpr int line_height = 17;
constexpr int grid_side = 256;
constexpr int pane_width = grid_side + 2 * margin + 32;
constexpr int page_width = 3 * pane_width;
constexpr size_t characters_in_a_line = 128;
constexpr int64_t max_cells_on_a_side = 8;

constexpr std::string_view style = R"(<style>
text { font: 12px monospace; fill: #222 }
.title { font-weight: bold }
.cell { fill: #e8f0fa; stroke: #5b7ba3 }
.first { fill: #ffd98a; stroke: #5b7ba3 }
.step, .jump { stroke: #b3261e; stroke-width: 1.5; marker-end: url(#arrow) }
.jump { stroke-dasharray: 3 4; opacity: 0.45 }
</style>
<marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
<path d="M0 0L6 3L0 6z" fill="#b3261e"/></marker>
<rect width="100%" height="100%" fill="white"/>
)";

/// How many parts one loop of a whole is cut into.
struct Cut {
  size_t loop = 0;
  std::optional<int64_t> count = 1; ///< Absent if it depends on an extent given at the call.

  int64_t shown() const { return std::min(count.value_or(INT64_MAX), max_cells_on_a_side); }
};

struct Level {
  std::string_view whole_name, part_name;
  std::vector<core::Size> whole;
  core::Box part;
  core::LoopOrder order;

  /// The loops that have more than one part, the one that changes fastest first.
  std::vector<Cut> cuts() const {
    std::vector<Cut> cuts;
    for (auto loop = order.rbegin(); loop != order.rend(); ++loop) {
      if (!whole[*loop].is_constant())
        cuts.push_back({*loop, std::nullopt});
      else if (whole[*loop].factor > part[*loop])
        cuts.push_back({*loop, core::ceil_div(whole[*loop].factor, part[*loop])});
    }
    return cuts;
  }
};

class Drawing {
public:
  void add_kernel(const core::Problem &problem, const core::Schedule &schedule) {
    paragraph(to_string(problem), "title");
    paragraph(to_string(schedule), "");
    std::vector<core::Size> nest(problem.loops.size());
    std::ranges::transform(problem.loops, nest.begin(), &core::Loop::extent);
    const auto sizes = [](const core::Box &box) {
      return std::vector<core::Size>(box.begin(), box.end());
    };
    const Level levels[] = {
        {"nest", "block", nest, schedule.block, schedule.block_order},
        {"block", "panel", sizes(schedule.block), schedule.panel, schedule.panel_order},
        {"panel", "tile", sizes(schedule.panel), schedule.tile, schedule.tile_order}};
    int left = margin;
    for (const Level &level : levels)
      pane(std::exchange(left, left + pane_width), problem, level);
    top_ += grid_side + 9 * line_height;
  }

  std::string document() const {
    return concat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", page_width, R"(" height=")",
                  top_, "\">\n", style, body_, "</svg>\n");
  }

private:
  void text(int x, int y, std::string_view words, std::string_view kind = "") {
    body_ += concat("<text x=\"", x, "\" y=\"", y, "\" class=\"", kind, "\">", words, "</text>\n");
  }

  void paragraph(std::string_view words, std::string_view kind) {
    while (!words.empty()) {
      const size_t length =
          words.size() <= characters_in_a_line
              ? words.size()
              : std::min(words.rfind(' ', characters_in_a_line), characters_in_a_line - 1) + 1;
      text(margin, std::exchange(top_, top_ + line_height), words.substr(0, length), kind);
      words.remove_prefix(length);
    }
  }

  /// Shows the two loops that change fastest; the one nearer the destination's rows runs across.
  void pane(int left, const core::Problem &problem, const Level &level) {
    const std::vector<Cut> cuts = level.cuts();
    const Cut fast = cuts.empty() ? Cut{} : cuts[0];
    const Cut slow = cuts.size() < 2 ? Cut{} : cuts[1];
    const bool fast_is_across =
        cuts.size() < 2 ? fast.loop + 1 == problem.loops.size() : fast.loop > slow.loop;
    const int grid_top = top_ + 2 * line_height;
    text(left, top_ + line_height, concat(level.part_name, "s of the ", level.whole_name), "title");
    grid(left, grid_top, fast, slow, fast_is_across);

    int y = grid_top + grid_side;
    const auto caption = [&](const std::string &words) { text(left, y += line_height, words); };
    for (size_t index = 0; index < std::min<size_t>(cuts.size(), 2); ++index) {
      const Cut &cut = cuts[index];
      const core::Loop &loop = problem.loops[cut.loop];
      caption(concat((index == 0) == fast_is_across ? "across" : "down", ": loop ", cut.loop, ", ",
                     cut.count ? std::to_string(*cut.count) : "?", " of size ",
                     level.part[cut.loop],
                     cut.count == cut.shown() ? "" : concat(" (", cut.shown(), " drawn)")));
      caption(concat("  strides: src ", to_string(loop.src_stride_bytes), ", dst ",
                     to_string(loop.dst_stride_bytes)));
    }
    if (cuts.empty())
      caption(concat("one ", level.part_name, " is the whole ", level.whole_name));
    if (cuts.size() > 2)
      caption(concat("repeated along ", cuts.size() - 2, " more"));
  }

  void grid(int left, int top, const Cut &fast, const Cut &slow, bool fast_is_across) {
    const int64_t width = grid_side / (fast_is_across ? fast : slow).shown();
    const int64_t height = grid_side / (fast_is_across ? slow : fast).shown();
    std::string path, previous_centre;
    for (int64_t outer = 0; outer < slow.shown(); ++outer) {
      for (int64_t inner = 0; inner < fast.shown(); ++inner) {
        const int64_t x = left + width * (fast_is_across ? inner : outer);
        const int64_t y = top + height * (fast_is_across ? outer : inner);
        const bool is_first = previous_centre.empty();
        body_ += concat("<rect class=\"", is_first ? "first" : "cell", "\" x=\"", x, "\" y=\"", y,
                        "\" width=\"", width, "\" height=\"", height, "\"/>\n");
        const std::string centre = concat(x + width / 2, " ", y + height / 2);
        if (!is_first)
          path += concat("<path class=\"", inner == 0 ? "jump" : "step", "\" d=\"M",
                         previous_centre, "L", centre, "\"/>\n");
        previous_centre = centre;
      }
    }
    body_ += path;
  }

  std::string body_;
  int top_ = margin;
};

} // namespace

std::string draw_schedules(std::span<const core::KernelSpec> kernels) {
  Drawing drawing;
  for (const core::KernelSpec &spec : kernels)
    drawing.add_kernel(spec.problem, core::parse_schedule(compiler::explain_schedule(spec).schedule,
                                                          spec.problem));
  return drawing.document();
}

} // namespace reaxis::cli
