#pragma once

#include <filesystem>
#include <string>

namespace reaxis::cli {

/// The contents of a file of MLIR or LLVM IR that the user named. A large file of another kind is
/// refused by its start.
std::string read_ir_file(const std::filesystem::path &path);

} // namespace reaxis::cli
