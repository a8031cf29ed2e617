#include "compiler/plugin/Passes.h"
#include "compiler/plugin/Workarounds.h"
#include "dialects/Buffer/Passes.h"
#include "dialects/Gpu/Passes.h"
#include "dialects/Tensor/Buffers.h"
#include "dialects/Tensor/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"

#include <mutex>

namespace mlir::reaxis {
namespace {

/// Passes of upstream's, by name: their headers take far longer to compile than the whole
/// dialect's.
void addPasses(OpPassManager &manager, ArrayRef<StringRef> passes) {
  if (failed(parsePassPipeline(llvm::join(passes, ","), manager)))
    llvm::reportFatalUsageError("the reaxis pipelines need mlir::registerAllPasses()");
}

void buildToBuffers(OpPassManager &manager) {
  constexpr StringLiteral bufferise = "one-shot-bufferize{bufferize-function-boundaries "
                                      "allow-return-allocs-from-loops "
                                      "function-boundary-type-conversion=identity-layout-map}";
  manager.addPass(createSoundCanonicalizerPass());
  addPasses(manager, {"reaxis-fuse", "convert-elementwise-to-linalg"});
  manager.addPass(createSeparateYieldsPass());
  addPasses(manager, {bufferise});
  // Once equal views are merged, the copy of a slice that was written in place folds away.
  addPasses(manager, {"canonicalize", "cse", "canonicalize"});
  manager.addPass(createImportInPlacePass());
  manager.addPass(createResultsToArgumentsPass());
  addPasses(manager, {"buffer-deallocation-pipeline", "convert-bufferization-to-memref"});
}

struct CompileOptions : PassPipelineOptions<CompileOptions> {
  Option<std::string> target{*this, "target", llvm::cl::desc("As for reaxis-plan")};
  Option<std::string> lowering{*this, "lowering", llvm::cl::init("reaxis"),
                               llvm::cl::desc("'reaxis', or a lowering of reaxis-baseline")};
  Option<int64_t> tile{*this, "tile", llvm::cl::init(BaselinePassOptions().tile),
                       llvm::cl::desc("As for reaxis-baseline")};
};

void buildCompile(OpPassManager &manager, const CompileOptions &options) {
  const bool isOurs = options.lowering == "reaxis";
  // `affine.for` does not bufferise.
  addPasses(manager, {"lower-affine"});
  manager.addPass(isOurs ? createImportPass() : createToUpstreamPass());
  addPasses(manager,
            {"func.func(tosa-to-linalg-named,tosa-to-linalg)", "tosa-to-arith", "tosa-to-tensor"});
  manager.addPass(
      createBaselinePass({isOurs ? "loops" : options.lowering.getValue(), options.tile}));
  buildToBuffers(manager);
  manager.addPass(createMemRefWorkaroundsPass());

  // All that folds comes before the tiles, whose shuffles were chosen one by one.
  addPasses(manager, {"convert-linalg-to-loops", "convert-vector-to-scf{full-unroll}",
                      "fold-memref-alias-ops", "expand-strided-metadata", "lower-affine",
                      "convert-complex-to-standard", "convert-scf-to-cf"});
  if (!isOurs)
    addPasses(manager, {"convert-vector-to-llvm"});
  manager.addPass(createPlanPass({options.target}));
  addPasses(manager, {"reaxis-tile", "reaxis-vectorise", "reaxis-to-llvm", "convert-to-llvm",
                      "reconcile-unrealized-casts"});
}

} // namespace

void registerAllPasses() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    registerTensorPasses();
    registerBufferPasses();
    registerGpuPasses();
    registerCompilerPasses();
    PassPipelineRegistration<>(
        "reaxis-to-buffers",
        "Canonicalises, fuses and bufferises, with a function's results as its last arguments",
        buildToBuffers);
    PassPipelineRegistration<CompileOptions>(
        "reaxis-compile", "Lowers functions on tensors or buffers to the LLVM dialect",
        buildCompile);
  });
}

} // namespace mlir::reaxis
