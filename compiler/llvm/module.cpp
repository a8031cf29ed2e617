#include "compiler/llvm/module.h"

#include "runtime/core/support/error.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace reaxis::compiler {

OwnedModule::OwnedModule(std::unique_ptr<llvm::LLVMContext> context,
                         std::unique_ptr<llvm::Module> module)
    : context_(std::move(context)), module_(std::move(module)) {}
OwnedModule::OwnedModule(OwnedModule &&) noexcept = default;
OwnedModule::~OwnedModule() = default;

OwnedModule parse_module(std::string_view text_or_bitcode) {
  // The copy adds the terminator that LLVM's lexer relies on.
  const auto buffer = llvm::MemoryBuffer::getMemBufferCopy(text_or_bitcode, "kernel");
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseIR(*buffer, diagnostic, *context);
  if (!module)
    core::fail(core::Fault::input, "LLVM IR, line ", diagnostic.getLineNo(), ": ",
               diagnostic.getMessage().str());

  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module, &stream))
    core::fail(core::Fault::input, "invalid LLVM IR: ", faults);
  return {std::move(context), std::move(module)};
}

std::string to_string(const llvm::Module &module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

void define_from(llvm::Module &module, std::string_view name, llvm::Module &source,
                 std::string_view source_name) {
  source.getFunction(source_name)->setName(name);
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> copy =
      llvm::parseAssemblyString(to_string(source), diagnostic, module.getContext());
  if (!copy || llvm::Linker::linkModules(module, std::move(copy)))
    core::fail(core::Fault::internal, "cannot link ", name, ": ", diagnostic.getMessage().str());
  module.getFunction(name)->setLinkage(llvm::GlobalValue::InternalLinkage);
}

} // namespace reaxis::compiler
