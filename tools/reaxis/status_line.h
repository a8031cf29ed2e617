// How long work shows its progress, on standard error.

#pragma once

#include "tools/measure/timing.h"

#include <optional>
#include <string>

namespace reaxis::cli {

/// One line that keeps changing on a terminal. A log gets a line a second instead.
class StatusLine {
public:
  StatusLine();
  ~StatusLine();

  bool is_terminal() const { return is_terminal_; }
  void show(const std::string &text);

private:
  bool is_terminal_;
  std::optional<measure::Stopwatch> since_shown_;
};

/// It shows only on a terminal.
class ProgressBar {
public:
  explicit ProgressBar(size_t total_bytes) : total_bytes_(total_bytes) { advance(0); }

  void advance(size_t bytes);

private:
  StatusLine line_;
  size_t total_bytes_, done_bytes_ = 0;
  std::optional<size_t> shown_percent_;
};

} // namespace reaxis::cli
