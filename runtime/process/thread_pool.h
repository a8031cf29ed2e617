#pragma once

#include <cstddef>

namespace reaxis::runtime {

inline constexpr int max_threads = 1024;

/// Runs `body(argument, i)` for each `i` below `count` on up to `threads` threads, at most
/// `max_threads`, the caller's among them. The others start on first use. While they serve one
/// caller, any other works alone.
void run_on_pool(int threads, void (*body)(void *argument, size_t index), void *argument,
                 size_t count);

} // namespace reaxis::runtime
