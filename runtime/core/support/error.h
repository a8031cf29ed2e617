#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace reaxis::core {

/// Who is at fault, and so what the caller can do about it.
enum class Fault {
  input,       ///< The caller's request, tensors or options.
  axis,        ///< The caller's, and specifically an axis that is out of range.
  type,        ///< The caller's, and specifically an element type that does not serve.
  unavailable, ///< The environment: no worker, no executable memory, a back end left out.
  internal,    ///< Reaxis itself.
};

/// The one exception that Reaxis throws internally. It never crosses the C API.
class Error : public std::runtime_error {
public:
  Error(Fault fault, const std::string &message);
  ~Error() override;

  Fault fault() const { return fault_; }

private:
  Fault fault_;
};

/// Joins `parts` as a stream would print them.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws an Error whose message joins `parts`.
template <typename... Parts>
[[noreturn]] void fail(Fault fault, const Parts &...parts) {
  throw Error(fault, concat(parts...));
}

} // namespace reaxis::core
