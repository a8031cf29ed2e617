// Reads a .npy file that the user named.

#pragma once

#include "tools/measure/input_file.h"
#include "tools/reaxis/files/npy.h"

namespace reaxis::cli {

/// Reads the header, and only if that is sound the data, which stays in `file`. Errors name the
/// file. Whatever follows the array draws a warning, or an error if it would be lost because the
/// file is among `outputs`.
NpyArray read_npy(measure::InputFile &file, std::span<const std::string> outputs);

/// Turns round the bytes of each number.
void make_little_endian(std::span<char> data, core::ElementType element);

} // namespace reaxis::cli
