#include "compiler/llvm/shared_code.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace reaxis::compiler {
namespace {

struct Compiled {
  Image image;
  uint64_t stack_bytes = 0;
};

bool is_shared(const llvm::GlobalValue *value) {
  const auto *function = llvm::dyn_cast<llvm::Function>(value);
  return function && function->hasFnAttribute("reaxis-shared");
}

const Compiled &compile_once(const llvm::Function &function, const core::Target &target) {
  using Key = std::tuple<core::Architecture, core::Features, std::string>;
  thread_local std::map<Key, Compiled> compiled;
  const Key key{target.architecture, target.features, function.getName()};
  if (const auto found = compiled.find(key); found != compiled.end())
    return found->second;

  // What else the module holds must leave no trace, or code would depend on the order of compiles.
  llvm::ValueToValueMapTy clones;
  const auto alone = llvm::CloneModule(*function.getParent(), clones, is_shared);
  for (llvm::Function &other : llvm::make_early_inc_range(*alone))
    if (other.use_empty() && other.getName() != function.getName())
      other.eraseFromParent();
  const Object object = emit_object(*alone, target);
  return compiled[key] = {link_image(object.bytes, function.getName()), object.stack_bytes};
}

} // namespace

SharedCode take_shared_code(llvm::Module &module, const core::Target &target) {
  SharedCode shared;
  auto functions = llvm::make_filter_range(llvm::make_pointer_range(module), is_shared);
  for (const llvm::Function *function : functions) {
    const Compiled &code = compile_once(*function, target);
    shared.library[function->getName().str()] = &code.image;
    shared.stack_bytes += code.stack_bytes;
  }
  for (llvm::Function *function : functions)
    function->deleteBody();
  return shared;
}

} // namespace reaxis::compiler
