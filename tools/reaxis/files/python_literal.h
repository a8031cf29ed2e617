// Python's literals, in which the header of a .npy file is written.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reaxis::cli {

struct PythonLiteral {
  /// A `number` is any but an integer of 64 bits, and has no value here.
  enum class Kind { string, integer, number, name, tuple, list, dict };

  Kind kind = Kind::name;
  std::string_view source; ///< As written, within the parsed text.
  std::string text;        ///< A name, or a string in which escapes of ASCII are resolved.
  int64_t integer = 0;
  std::vector<PythonLiteral> items; ///< Of a dict, keys and values in turn.

  bool is_sequence() const { return kind == Kind::tuple || kind == Kind::list; }
};

/// Throws core::Error unless `source` is one literal with only white space and comments around it.
PythonLiteral parse_python_literal(std::string_view source);

} // namespace reaxis::cli
