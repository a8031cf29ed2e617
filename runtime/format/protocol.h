// What the runtime and the worker say to each other, over a socket on the worker's standard input.
//
//     worker:  Hello
//     runtime: Order
//     worker:  any number of Progress, then a Kernel or an Error
//     runtime: Order ...
//
// Each message is a Record preceded by its length. Both ends come from the same sources, which the
// build id in Hello confirms, so the protocol has no versions.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/kernel/trial_data.h"
#include "runtime/core/support/error.h"
#include "runtime/os/kept_descriptor.h"

#include <variant>

namespace reaxis::runtime {

struct Hello {
  std::string build_id;
};

struct Order {
  core::KernelSpec spec;
  double tuning_seconds = 0; ///< 0 to compile without searching.
  core::Scope scope = core::Scope::all;
  core::TrialCall trial;
};

struct Progress {
  int64_t candidates_tried = 0;
  double elapsed_seconds = 0;
  double default_seconds = 0;
  double best_seconds = 0;
};

using Message = std::variant<Hello, Order, Progress, core::Kernel, core::Error>;

/// Returns false if the other end has gone.
bool send_message(const os::KeptDescriptor &socket, const Message &message);

enum class Silence { closed, timed_out };

/// Throws if what arrives is no message.
std::variant<Message, Silence> receive_message(const os::KeptDescriptor &socket,
                                               double timeout_seconds);

} // namespace reaxis::runtime
