// The IR from which the MLIR back end starts. Only our own printers' text goes into it.

#include "compiler/backends/mlir/pipeline.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

namespace reaxis::compiler {

namespace {

using core::concat;

/// The operand list `name(%name0, %name1, ...)`, whose loads are added to `body`.
std::string load_operands(std::string &body, std::string_view name, std::string_view type,
                          int count) {
  std::vector<std::string> values;
  for (int index = 0; index < count; ++index) {
    values.push_back(concat("%", name, index));
    body += concat(values.back(), "_at = arith.constant ", index, " : index\n", values.back(),
                   " = memref.load %", name, "[", values.back(), "_at] : memref<?x", type, ">\n");
  }
  return count == 0 ? "" : concat(name, "(", core::join(values, ", ", std::identity()), ") ");
}

} // namespace

std::string write_mlir_kernel(const core::Problem &problem, const core::Target &target,
                              Schedules schedules) {
  std::string loads;
  std::string operands = load_operands(loads, "extents", "index", problem.symbol_count());
  if (problem.epilogue)
    operands += load_operands(loads, "factors", "f64", 2 * problem.epilogue->factor_count());
  std::string buffers, places;
  for (size_t index = 0; index < problem.operand_count(); ++index) {
    buffers += concat(", %operand", index, ": memref<?xi8>");
    places += concat(index == 0 ? "" : ", ", "%operand", index, "[%c0]");
  }
  operands += places.empty() ? "" : concat("with(", places, ") ");
  const auto quoted = [](const core::Schedule &schedule) {
    return concat('"', core::to_string(schedule), '"');
  };
  const bool chooses = schedules.size() > 1;
  const std::string alternatives =
      chooses ? concat(", alternatives = [", core::join(schedules.subspan(1), ", ", quoted), "]")
              : "";
  return concat("module attributes {reaxis.target = \"", core::to_string(target), R"mlir("} {
  func.func @kernel(%src: memref<?xi8>, %dst: memref<?xi8>, %extents: memref<?xindex>,
                    %factors: memref<?xf64>, %first_task: index, %end_task: index)mlir",
                chooses ? ", %choice: index" : "", buffers, R"mlir() -> index {
    %c0 = arith.constant 0 : index
)mlir",
                loads, "%task_count = reaxis.copy \"", core::to_string(problem),
                "\" from %src[%c0] to %dst[%c0] ", operands, "tasks(%first_task, %end_task",
                chooses ? ", %choice" : "", ") {schedule = ", quoted(schedules.front()),
                alternatives, R"mlir(}
        : memref<?xi8>, memref<?xi8> -> index
    return %task_count : index
  }
})mlir");
}

// A lowered memref is two pointers, an offset, a size and a stride. Kernels never ask for the size.
std::string write_mlir_entry(bool takes_choice, size_t operand_count) {
  std::string loads, operands, operand_types;
  for (size_t index = 0; index < operand_count; ++index) {
    const std::string name = concat("%operand", index);
    loads += concat(index > 0 ? "" : R"mlir(
  %operands_at = llvm.getelementptr %params[3] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %operands = llvm.load %operands_at : !llvm.ptr -> !llvm.ptr)mlir",
                    "\n  ", name, "_at = llvm.getelementptr %operands[", index,
                    "] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr\n  ", name, " = llvm.load ", name,
                    "_at : !llvm.ptr -> !llvm.ptr");
    operands += concat(", ", name, ", ", name, ", %0, %0, %1");
    operand_types += ", !llvm.ptr, !llvm.ptr, i64, i64, i64";
  }
  const char *load_choice = R"mlir(
  %choice_at = llvm.getelementptr %params[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %choice = llvm.load %choice_at : !llvm.ptr -> i64)mlir";
  return concat("llvm.func @", kernel_symbol, R"mlir((%src: !llvm.ptr, %dst: !llvm.ptr,
    %params: !llvm.ptr, %first_task: i64, %end_task: i64) -> i64 {
  %0 = llvm.mlir.constant(0 : i64) : i64
  %1 = llvm.mlir.constant(1 : i64) : i64
  %extents = llvm.load %params : !llvm.ptr -> !llvm.ptr
  %factors_at = llvm.getelementptr %params[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %factors = llvm.load %factors_at : !llvm.ptr -> !llvm.ptr)mlir",
                takes_choice ? load_choice : "", loads, R"mlir(
  %task_count = llvm.call @kernel(%src, %src, %0, %0, %1, %dst, %dst, %0, %0, %1,
      %extents, %extents, %0, %0, %1, %factors, %factors, %0, %0, %1, %first_task, %end_task)mlir",
                takes_choice ? ", %choice" : "", operands, R"mlir()
      : (!llvm.ptr, !llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64,
         !llvm.ptr, !llvm.ptr, i64, i64, i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64, i64)mlir",
                takes_choice ? ", i64" : "", operand_types, R"mlir() -> i64
  llvm.return %task_count : i64
})mlir");
}

} // namespace reaxis::compiler
