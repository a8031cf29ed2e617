#include "tools/reaxis/bench/chart.h"

#include "runtime/core/support/error.h"
#include "tools/reaxis/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace reaxis::cli {
namespace {

using core::concat;

constexpr double margin = 24, line_height = 18, letter_width = 7.3;
constexpr double plot_width = 640, plot_height = 320, plot_top = 3 * margin;
/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                "#e69f00", "#56b4e9", "#000000"};

class Chart {
public:
  Chart(const std::string &title, const std::vector<ChartPoint> &points) : points_(points) {
    for (const ChartPoint &point : points)
      top_ = std::max(top_, point.of_copy);
    tick_ = std::exp2(std::ceil(std::log2(top_ / 7)));
    top_ = std::ceil(top_ / tick_) * tick_;
    text(margin, margin, title);
    text(margin, margin + line_height, "speed as a fraction of a copy's");
  }

  void draw_bars() {
    size_t letters = 0;
    for (const ChartPoint &point : points_)
      letters = std::max(letters, point.series.size());
    const double left = 2 * margin + letter_width * double(letters);
    const double bottom = plot_top + line_height * double(points_.size());
    for (int tick = 0; tick * tick_ <= top_; ++tick) {
      const double x = left + plot_width * tick * tick_ / top_;
      rule(x, plot_top, x, bottom, tick * tick_ == 1);
      text(x, bottom + line_height, ratio_text(tick * tick_), "middle");
    }
    double y = plot_top;
    for (const ChartPoint &point : points_) {
      const double length = plot_width * point.of_copy / top_;
      body_ += concat("<rect x='", left, "' y='", y + 2, "' width='", length, "' height='",
                      line_height - 4, "' fill='", colours[0], "'/>\n");
      y += line_height;
      text(margin, y - 5, point.series);
      text(left + length + 4, y - 5, ratio_text(point.of_copy));
    }
  }

  void draw_lines(const std::set<int64_t> &extents) {
    const double least = double(*extents.begin()), most = double(*extents.rbegin());
    const bool is_logarithmic = least > 0 && most >= 16 * least;
    const double left = 3 * margin, bottom = plot_top + plot_height;
    const auto x_of = [&](int64_t extent) {
      return left + plot_width * (is_logarithmic
                                      ? std::log(double(extent) / least) / std::log(most / least)
                                      : (double(extent) - least) / (most - least));
    };
    const auto y_of = [&](double of_copy) { return bottom - plot_height * of_copy / top_; };
    for (int tick = 0; tick * tick_ <= top_; ++tick) {
      const double y = y_of(tick * tick_);
      rule(left, y, left + plot_width, y, tick * tick_ == 1);
      text(left - 8, y + 4, ratio_text(tick * tick_), "end");
    }
    double free_from = 0;
    for (const int64_t extent : extents) {
      const std::string label = std::to_string(extent);
      if (const double half = letter_width * double(label.size() + 1) / 2;
          x_of(extent) - half >= free_from) {
        text(x_of(extent), bottom + line_height, label, "middle");
        free_from = x_of(extent) + half;
      }
    }
    text(left + plot_width / 2, bottom + 2 * line_height, "the extent x", "middle");

    std::vector<ChartPoint> rest = points_;
    for (size_t index = 0; !rest.empty(); ++index) {
      const std::string name = rest.front().series;
      const auto is_in_series = [&](const ChartPoint &point) { return point.series == name; };
      std::vector<ChartPoint> series;
      std::ranges::copy_if(rest, std::back_inserter(series), is_in_series);
      std::erase_if(rest, is_in_series);
      std::ranges::sort(series, {}, &ChartPoint::extent);
      const char *colour = colours[index % colours.size()];
      const std::string stroke =
          concat("fill='none' stroke='", colour, "' stroke-width='2' stroke-dasharray='",
                 index < colours.size() ? 0 : 3 * (index / colours.size()), "'");
      std::string path;
      for (const ChartPoint &point : series) {
        const double x = point.extent ? x_of(*point.extent) : left, y = y_of(point.of_copy);
        path += concat(x, ',', y, ' ', point.extent ? "" : concat(x + plot_width, ',', y));
        body_ += concat("<circle cx='", x, "' cy='", y, "' r='3' fill='", colour, "'/>\n");
      }
      const double y = bottom + line_height * double(index + 3);
      body_ += concat("<polyline points='", path, "' ", stroke, "/>\n<path d='M", left, ' ', y - 4,
                      "h", margin, "' ", stroke, "/>\n");
      text(left + margin + 8, y, name);
    }
  }

  std::string document() const {
    return concat("<svg xmlns='http://www.w3.org/2000/svg' width='", std::lround(width_ + margin),
                  "' height='", std::lround(height_ + margin),
                  "' font-family='monospace' font-size='12'>\n<rect width='100%' height='100%' "
                  "fill='white'/>\n",
                  body_, "</svg>\n");
  }

private:
  void rule(double x1, double y1, double x2, double y2, bool is_dark) {
    body_ += concat("<line x1='", x1, "' y1='", y1, "' x2='", x2, "' y2='", y2, "' stroke='",
                    is_dark ? "#555" : "#ddd", "'/>\n");
  }

  void text(double x, double y, const std::string &words, const char *anchor = "start") {
    body_ += concat("<text x='", x, "' y='", y, "' text-anchor='", anchor, "'>", xml_text(words),
                    "</text>\n");
    width_ = std::max(width_, x + letter_width * double(words.size()));
    height_ = std::max(height_, y);
  }

  const std::vector<ChartPoint> &points_;
  double top_ = 1, tick_, width_ = 0, height_ = 0;
  std::string body_;
};

} // namespace

std::string draw_chart(const std::string &title, const std::vector<ChartPoint> &points) {
  std::set<int64_t> extents;
  for (const ChartPoint &point : points)
    if (point.extent)
      extents.insert(*point.extent);
  Chart chart(title, points);
  if (extents.size() > 1)
    chart.draw_lines(extents);
  else
    chart.draw_bars();
  return chart.document();
}

} // namespace reaxis::cli
