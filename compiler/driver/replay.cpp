#include "compiler/driver/replay.h"

#include "compiler/backends/mlir/pipeline.h"
#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"
#include "runtime/core/support/error.h"

namespace reaxis::compiler {

core::Kernel compile_text(std::string_view text, KernelLanguage language,
                          const core::Target &target) {
  try {
    StepTimer timer;
    const OwnedModule module =
        language == KernelLanguage::mlir ? lower_mlir(text, timer) : parse_module(text);
    optimise(*module, target);
    Image image = link_image(emit_object(*module, target).bytes, kernel_symbol);
    return {.image = std::move(image.bytes), .entry_offset = image.entry_offset};
  } catch (const core::Error &error) {
    // What would be the compiler's fault in its own text is the author's here.
    core::fail(core::Fault::input, error.what());
  }
}

} // namespace reaxis::compiler
