#include "compiler/backends/mlir/gpu.h"

#include "compiler/backends/mlir/lowering.h"
#include "compiler/llvm/codegen.h"
#include "dialects/Gpu/Passes.h"
#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/support/scanner.h"

#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/IR/Module.h"

namespace reaxis::compiler {
namespace {

/// Only our own printers' text goes into it.
std::string write_function(const GpuKernel &kernel) {
  const core::Problem &problem = kernel.problem;
  std::string parameters, lists;
  const auto add_list = [&](std::string_view keyword, std::string_view name, std::string_view type,
                            size_t count, std::string_view suffix = "") {
    for (size_t index = 0; index < count; ++index) {
      parameters += core::concat(", %", name, index, ": ", type);
      lists += core::concat(index == 0 ? core::concat(keyword, '(') : ", ", '%', name, index,
                            suffix, index + 1 == count ? ") " : "");
    }
  };
  add_list("extents", "extent", "index", problem.symbol_count());
  add_list("factors", "factor", "f64", problem.epilogue ? 2 * problem.epilogue->factor_count() : 0);
  add_list("with", "operand", "memref<?xi8>", problem.operand_count(), "[%c0]");
  return core::concat("func.func @", kernel.function, "(%src: memref<?xi8>, %dst: memref<?xi8>",
                      parameters, ") attributes {reaxis.target = \"", to_string(kernel.target),
                      "\"} {\n%c0 = arith.constant 0 : index\nreaxis.copy \"", to_string(problem),
                      "\" from %src[%c0] to %dst[%c0] ", lists, "{schedule = \"",
                      to_string(kernel.schedule), "\"} : memref<?xi8>, memref<?xi8>\nreturn\n}\n");
}

/// With this, loads from all but the destination go through the cache for read-only data. MLIR
/// cannot say it of a memref whose size is unknown.
void declare_no_aliases(llvm::Module &module) {
  for (llvm::Function &function : module) {
    for (llvm::Argument &argument : function.args()) {
      if (function.isDeclaration() || !argument.getType()->isPointerTy())
        continue;
      argument.addAttr(llvm::Attribute::NoAlias);
      if (argument.getArgNo() / core::gpu::values_per_buffer != 1)
        argument.addAttr(llvm::Attribute::ReadOnly);
    }
  }
}

} // namespace

std::string lower_for_gpu(std::span<const GpuKernel> kernels, StepTimer &timer,
                          std::string_view listing) {
  mlir::DialectRegistry registry;
  mlir::registerGPUDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
  Lowering lowering(core::join(kernels, "", write_function), std::move(registry));
  timer.finish("parse");
  if (listing == "mlir-buffer")
    return lowering.print();
  lowering.run(mlir::reaxis::createToGpuPass());
  timer.finish("convert to GPU");
  if (listing == "mlir-gpu")
    return lowering.print();
  lowering.run(mlir::reaxis::createToNVVMPass());
  timer.finish("convert to NVVM");
  const OwnedModule module =
      lowering.translate(lowering.module().lookupSymbol(mlir::reaxis::gpuModuleName));
  declare_no_aliases(*module);
  timer.finish("translate");
  optimise(*module, kernels.front().target);
  timer.finish("optimise");
  if (listing == "llvm")
    return to_string(*module);
  std::string ptx = emit_assembly(*module, kernels.front().target);
  timer.finish("generate code");
  return ptx;
}

} // namespace reaxis::compiler
