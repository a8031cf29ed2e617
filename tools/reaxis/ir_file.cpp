#include "tools/reaxis/ir_file.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/input_file.h"

#include <algorithm>

namespace reaxis::cli {
namespace {

constexpr std::string_view bytecode_signature = "ML\xEFR";
constexpr size_t first_look_bytes = 64 << 10;
constexpr size_t max_mebibytes = 512;

/// Either language starts with a comment, a sigil, a keyword or the name of an op.
bool may_be_ir(std::string_view start) {
  core::Scanner scanner(start, "IR");
  if (scanner.at_end() ||
      std::string_view("/;#!%@$^\"{").find(scanner.peek()) != std::string_view::npos)
    return true;
  if (!std::isalpha(uint8_t(scanner.peek())))
    return false;
  constexpr std::string_view keywords[] = {"module", "source_filename", "target",
                                           "define", "declare",         "attributes"};
  const std::string_view word = scanner.name();
  return std::ranges::count(keywords, word) != 0 || scanner.accept('.');
}

} // namespace

std::string read_ir_file(const std::filesystem::path &path) {
  measure::InputFile file(path);
  const std::string_view start = file.first(first_look_bytes);
  if (start.starts_with(bytecode_signature))
    return std::string(file.first(SIZE_MAX));
  // Of a small file, the parser has more to say.
  if (start.size() == first_look_bytes && !may_be_ir(start))
    core::fail(core::Fault::input, file.name(), ": this is not MLIR or LLVM IR");
  return std::string(file.text("IR", max_mebibytes));
}

} // namespace reaxis::cli
