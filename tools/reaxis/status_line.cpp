#include "tools/reaxis/status_line.h"

#include "runtime/core/support/error.h"
#include "tools/reaxis/report.h"

#include <iostream>
#include <unistd.h>
#include <utility>

namespace reaxis::cli {
namespace {

constexpr const char *erase_line = "\r\x1b[K";

} // namespace

StatusLine::StatusLine() : is_terminal_(isatty(STDERR_FILENO)) {}

StatusLine::~StatusLine() { std::cerr << (is_terminal_ ? erase_line : ""); }

void StatusLine::show(const std::string &text) {
  if (is_terminal_) {
    std::cerr << erase_line << text;
  } else if (!since_shown_ || since_shown_->seconds() >= 1) {
    std::cerr << text << '\n';
    since_shown_.emplace();
  }
}

void ProgressBar::advance(size_t bytes) {
  constexpr size_t width = 40;
  done_bytes_ += bytes;
  const size_t percent = total_bytes_ == 0 ? 100 : 100 * done_bytes_ / total_bytes_;
  if (!line_.is_terminal() || std::exchange(shown_percent_, percent) == percent)
    return;
  std::string bar(width * percent / 100, '#');
  bar.resize(width, ' ');
  line_.show(core::concat('[', bar, "] ", percent, "% of ", size_text(int64_t(total_bytes_))));
}

} // namespace reaxis::cli
