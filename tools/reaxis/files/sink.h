// Takes the bytes of an output in order, as they are made.

#pragma once

#include "runtime/os/file.h"
#include "tools/reaxis/files/held_signals.h"

#include <functional>

namespace reaxis::cli {

class Sink {
public:
  /// `failure` starts the message of an error. With `signals`, `file` is a new regular one that can
  /// also be read, and an interrupt is looked for after each piece.
  Sink(const os::Descriptor &file, std::string failure, const HeldSignals *signals = nullptr)
      : file_(file), failure_(std::move(failure)), signals_(signals) {}

  void write(std::string_view bytes);
  /// Has `make` write the next `bytes`. If they are many, it writes them straight into the file.
  void fill(size_t bytes, const std::function<void(char *)> &make);

private:
  const os::Descriptor &file_;
  std::string failure_;
  const HeldSignals *signals_;
  size_t written_bytes_ = 0;
};

} // namespace reaxis::cli
