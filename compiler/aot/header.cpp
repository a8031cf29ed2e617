// Names are checked identifiers and requests come from our own printer, so nothing here can end a
// comment or add code.

#include "compiler/aot/entry_point.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"

namespace reaxis::compiler {
namespace {

using core::concat;

constexpr std::string_view conventions = R"( *
 * `src` and `dst` point to the element whose indices are all 0, at any alignment, and must not
 * overlap. `extentN` is the value of the Nth `?` extent of the forward request; if one is
 * negative, or does not fit a step, nothing is touched. `strideN` is the Nth `?` stride in bytes, and
 * `operand_NAME` the dense array for `$NAME`. Nothing else is checked, allocated or locked, and any thread may call.
 *
 * A function that ends in _tasks runs those of the tasks [first_task, end_task) that exist, and
 * returns how many there are; an empty range only asks. Tasks write disjoint bytes.
 */
)";

std::string declare(const EntryPoint &entry) {
  std::string extents;
  for (int index = 0; index < entry.request.symbol_count(); ++index)
    extents += concat(", int64_t extent", index);
  std::string arguments = "const void *src, void *dst" + extents;
  for (int index = 0; index < entry.request.call_stride_count(); ++index)
    arguments += concat(", int64_t stride", index);
  for (const core::Operand &operand : list_operands(entry.request))
    arguments += concat(", const ", operand.type.element.bytes == 4 ? "float" : "double",
                        " *operand_", operand.name);

  std::string text = concat("\n/* ", to_string(entry.request), "\n * gives ",
                            to_string(entry.request.output()), " */\nvoid ", entry.name, "(",
                            arguments, entry.has_workspace() ? ", void *workspace" : "", ");\n");
  if (entry.has_tasks())
    text += concat("int64_t ", entry.name, "_tasks(", arguments,
                   ", int64_t first_task, int64_t end_task);\n");
  if (entry.has_workspace())
    text += concat("int64_t ", entry.name, "_workspace_bytes(",
                   extents.empty() ? "void" : extents.substr(2), ");\n");
  return text;
}

} // namespace

std::string write_header(const std::string &library_name, std::span<const EntryPoint> entries,
                         const core::Target &target) {
  const std::string guard = "REAXIS_AOT_" + library_name + "_H";
  std::string text =
      concat("/* Made by `reaxis aot` for ", to_string(target), ".\n", conventions, "\n#ifndef ",
             guard, "\n#define ", guard,
             "\n\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
             "/* Non-zero if this CPU can run the functions below. */\nint ", library_name,
             "_supported(void);\n");
  for (const EntryPoint &entry : entries)
    text += declare(entry);
  return text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}

} // namespace reaxis::compiler
