// The entry points of `mlir-opt --load-dialect-plugin` and `--load-pass-plugin`.

#include "compiler/plugin/Passes.h"
#include "dialects/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "reaxis", LLVM_VERSION_STRING,
          [](mlir::DialectRegistry *registry) {
            mlir::reaxis::registerDialect(*registry);
            mlir::reaxis::registerAllPasses();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "reaxis", LLVM_VERSION_STRING, mlir::reaxis::registerAllPasses};
}
