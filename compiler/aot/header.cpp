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
)";
constexpr std::string_view cpu_conventions =
    R"( * A function that ends in _tasks runs those of the tasks [first_task, end_task) that exist, and
 * returns how many there are; an empty range only asks. Tasks write disjoint bytes.
 */
)";
constexpr std::string_view gpu_conventions =
    R"( * All memory is the device's. A function enqueues its kernels on `stream`, whose context must be
 * current, and returns the driver's CUresult. The first call loads them, so make one before any
 * capture of a graph.
 */
)";

std::string list_extents(const EntryPoint &entry) {
  std::string extents;
  for (int index = 0; index < entry.request.symbol_count(); ++index)
    extents += concat(", int64_t extent", index);
  return extents;
}

std::string list_arguments(const EntryPoint &entry) {
  std::string arguments = "const void *src, void *dst" + list_extents(entry);
  for (int index = 0; index < entry.request.call_stride_count(); ++index)
    arguments += concat(", int64_t stride", index);
  for (const core::Operand &operand : list_operands(entry.request))
    arguments += concat(", const ", operand.type.element.bytes == 4 ? "float" : "double",
                        " *operand_", operand.name);
  return arguments + (entry.has_workspace() ? ", void *workspace" : "");
}

std::string declare(const EntryPoint &entry, const core::Target &target) {
  std::string text = concat(
      "\n/* ", to_string(entry.request), "\n * gives ", to_string(entry.request.output()), " */\n",
      target.is_gpu() ? gpu_signature(entry)
                      : concat("void ", entry.name, "(", list_arguments(entry), ")"),
      ";\n");
  if (entry.has_tasks() && !target.is_gpu())
    text += concat("int64_t ", entry.name, "_tasks(", list_arguments(entry),
                   ", int64_t first_task, int64_t end_task);\n");
  if (entry.has_workspace())
    text += workspace_signature(entry) + ";\n";
  return text;
}

} // namespace

std::string gpu_signature(const EntryPoint &entry) {
  return concat("int ", entry.name, "(", list_arguments(entry), ", void *stream)");
}

std::string workspace_signature(const EntryPoint &entry) {
  const std::string extents = list_extents(entry);
  return concat("int64_t ", entry.name, "_workspace_bytes(",
                extents.empty() ? "void" : extents.substr(2), ")");
}

std::string write_header(const std::string &library_name, std::span<const EntryPoint> entries,
                         const core::Target &target) {
  const std::string guard = "REAXIS_AOT_" + library_name + "_H";
  std::string text =
      concat("/* Made by `reaxis aot` for ", to_string(target), ".\n", conventions,
             target.is_gpu() ? gpu_conventions : cpu_conventions, "\n#ifndef ", guard, "\n#define ",
             guard, "\n\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
             target.is_gpu() ? "/* After cuInit: non-zero if the driver takes the kernels. */"
                             : "/* Non-zero if this CPU can run the functions below. */",
             "\nint ", library_name, "_supported(void);\n");
  for (const EntryPoint &entry : entries)
    text += declare(entry, target);
  return text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
}

} // namespace reaxis::compiler
