#include "runtime/core/kernel/kernel.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <array>

namespace reaxis::core {
namespace {

/// In the order of BackendId.
constexpr std::array<std::string_view, 4> backend_names = {"auto", "mlir", "halide", "generic"};

} // namespace

BackendId parse_backend(std::string_view name) {
  const auto found = std::ranges::find(backend_names, lower_case(name));
  if (found == backend_names.end())
    fail(Fault::input, "unknown back end ", quote(name),
         " (valid: ", join(backend_names, ", ", std::identity()), ")");
  return static_cast<BackendId>(found - backend_names.begin());
}

std::string to_string(BackendId backend) {
  return std::string(backend_names.at(static_cast<size_t>(backend)));
}

} // namespace reaxis::core
