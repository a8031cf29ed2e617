// The subset of Python's literals in which NumPy writes the header of a .npy file.

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace reaxis::cli {

/// Its texts point into the parsed source.
struct PythonLiteral {
  enum class Kind { string, integer, name, tuple, list, dict };

  Kind kind = Kind::name;
  std::string_view source;          ///< As written.
  std::string_view text;            ///< A name, or a string without its quotes but with escapes.
  int64_t integer = 0;              ///< Never negative.
  std::vector<PythonLiteral> items; ///< Of a dict, keys and values in turn.
};

/// Throws core::Error unless `source` is one literal with only white space around it.
PythonLiteral parse_python_literal(std::string_view source);

} // namespace reaxis::cli
