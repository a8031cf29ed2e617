#include "runtime/api/boundary.h"

#include <algorithm>

namespace reaxis::runtime {
namespace {

using core::Fault;

thread_local std::string error_text;
thread_local const char *error_message = "";

reaxis_status status_of(Fault fault) {
  switch (fault) {
  case Fault::input:
    return REAXIS_ERROR_INPUT;
  case Fault::axis:
    return REAXIS_ERROR_AXIS;
  case Fault::type:
    return REAXIS_ERROR_TYPE;
  case Fault::unavailable:
    return REAXIS_ERROR_UNAVAILABLE;
  case Fault::internal:
    break;
  }
  return REAXIS_ERROR_INTERNAL;
}

reaxis_status report(reaxis_status status, const char *message) noexcept {
  try {
    error_message = error_text.assign(message).c_str();
  } catch (const std::bad_alloc &) {
    error_message = "out of memory";
  }
  return status;
}

} // namespace

reaxis_status report_exception() noexcept {
  try {
    throw;
  } catch (const core::Error &error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc &) {
    return report(REAXIS_ERROR_MEMORY, "out of memory");
  } catch (const std::exception &error) {
    return report(REAXIS_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(REAXIS_ERROR_INTERNAL, "a callback threw an exception");
  }
}

void fail_on_null(const char *name) { core::fail(Fault::input, name, " is a null pointer"); }

std::span<const int64_t> required_list(const int64_t *values, size_t count, const char *name) {
  if (count > core::max_rank)
    core::fail(Fault::input, name, " has ", count, " entries, above the limit of ", core::max_rank);
  return {count == 0 ? values : &required(values, name), count};
}

char *new_text(const std::string &text) {
  return static_cast<char *>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1));
}

void check_size(const void *given, size_t size, size_t known_size, const char *name) {
  constexpr size_t implausible_size = 4096;
  if (size < sizeof(size_t) || size > implausible_size || size % sizeof(size_t) != 0)
    core::fail(Fault::input, "the size field of a ", name, " is ", size, "; set it to sizeof(",
               name, ")");
  const auto *bytes = static_cast<const char *>(given);
  if (std::any_of(bytes + std::min(size, known_size), bytes + size, std::identity()))
    core::fail(Fault::input, "a ", name, " sets fields that Reaxis ", reaxis_version(), " lacks");
}

} // namespace reaxis::runtime

const char *reaxis_version() { return REAXIS_VERSION; }
const char *reaxis_error_message() { return reaxis::runtime::error_message; }
void reaxis_text_destroy(char *text) { delete[] text; }
