// What every function of the C API does at its edge.

#pragma once

#include "runtime/core/request/request.h"
#include "runtime/core/support/error.h"
#include "runtime/process/threads.h"

#include <cstring>
#include <reaxis/reaxis.h>

/// The arrays are those that reaxis_request_input and reaxis_request_output hand out.
struct reaxis_request {
  explicit reaxis_request(reaxis::core::Request request);

  reaxis::core::Request value;
  std::vector<int64_t> input_shape, output_shape;
};

namespace reaxis::runtime {

/// Keeps the message of the exception being handled, and returns its status.
reaxis_status report_exception() noexcept;

template <typename Body>
reaxis_status guarded(const Body &body) noexcept {
  const Uncancellable uncancellable;
  try {
    body();
    return REAXIS_OK;
  } catch (...) {
    return report_exception();
  }
}

bool runs_on_gpu(const reaxis_plan *plan);

[[noreturn]] void fail_on_null(const char *name);

template <typename Value>
Value &required(Value *pointer, const char *name) {
  if (!pointer)
    fail_on_null(name);
  return *pointer;
}

/// Sets `*handle` to what `create` returns, or on failure to null.
template <typename Handle, typename Create>
reaxis_status hand_over(Handle **handle, const Create &create) noexcept {
  return guarded([&] {
    required(handle, "the place for the result") = nullptr;
    *handle = create();
  });
}

std::span<const int64_t> required_list(const int64_t *values, size_t count, const char *name);

/// Of an enumeration that goes from 0 to `last`.
inline int checked_choice(int value, int last, const char *name) {
  if (value < 0 || value > last)
    core::fail(core::Fault::input, "there is no ", name, " with the number ", value);
  return value;
}

/// A copy for reaxis_text_destroy to free.
char *new_text(const std::string &text);

/// Throws unless a struct of `size` bytes can be read as one of `known_size`: a newer one can, if
/// it sets none of the fields that this library lacks.
void check_size(const void *given, size_t size, size_t known_size, const char *name);

/// A struct that starts with its size, with zero in the fields that its caller did not know of.
template <typename Sized>
Sized read_sized(const Sized *given, const char *name) {
  if (given && given->size == sizeof(Sized))
    return *given;
  Sized value{};
  if (given) {
    check_size(given, given->size, sizeof(Sized), name);
    std::memcpy(&value, given, std::min(given->size, sizeof(Sized)));
  }
  return value;
}

} // namespace reaxis::runtime
