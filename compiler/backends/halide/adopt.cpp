#include "compiler/backends/halide/entry.h"

#include "compiler/backends/halide/translate.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

namespace reaxis::compiler::halide {

namespace {

/// The most bytes that are worth moving with straight-line code.
constexpr uint64_t max_inline_bytes = 4096;
/// x86 has no narrower store that bypasses the cache.
constexpr uint64_t min_streamed_bytes = 4;

bool is_in_tensor(const llvm::Value *address) {
  const llvm::Value *object = llvm::getUnderlyingObject(address, /*MaxLookup=*/0);
  return !llvm::isa<llvm::AllocaInst, llvm::GlobalValue, llvm::Argument>(object);
}

/// Halide's LLVM turns a loop of one load and one store into `memcpy`, which a kernel cannot call.
void expand(llvm::MemIntrinsic &call) {
  auto *const copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  call.setDestAlignment(llvm::Align(1));
  if (copy)
    copy->setSourceAlignment(llvm::Align(1));

  llvm::Module &module = *call.getModule();
  const auto *length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  if (length && length->getZExtValue() <= max_inline_bytes) {
    llvm::SmallVector<llvm::Type *> types = {call.getDest()->getType()};
    if (copy)
      types.push_back(copy->getSource()->getType());
    types.push_back(length->getType());
    const auto id = copy ? llvm::Intrinsic::memcpy_inline : llvm::Intrinsic::memset_inline;
    return call.setCalledFunction(llvm::Intrinsic::getOrInsertDeclaration(&module, id, types));
  }
  const llvm::TargetTransformInfo costs(module.getDataLayout());
  if (auto *const plain = llvm::dyn_cast<llvm::MemCpyInst>(&call))
    llvm::expandMemCpyAsLoop(plain, costs);
  else if (copy)
    llvm::expandMemMoveAsLoop(llvm::cast<llvm::MemMoveInst>(copy), costs);
  else
    llvm::expandMemSetAsLoop(llvm::cast<llvm::MemSetInst>(&call));
  call.eraseFromParent();
}

[[noreturn]] void decline_to_stream() {
  decline("it does not write this tile with the vector stores that stores(streamed) needs; use a "
          "larger tile, or stores(cached)");
}

/// The store keeps the alignment that Halide proved for it. If that is less than its size, LLVM
/// splits it.
void stream(llvm::StoreInst &store) {
  const uint64_t bytes = store.getDataLayout().getTypeStoreSize(store.getAccessType());
  if (bytes % min_streamed_bytes != 0)
    decline_to_stream();
  llvm::LLVMContext &context = store.getContext();
  auto *const one = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1);
  store.setMetadata(llvm::LLVMContext::MD_nontemporal,
                    llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(one)));
}

/// Halide asks for lines with no locality, which would be gone again a block later.
void keep_in_cache(llvm::IntrinsicInst &prefetch) {
  llvm::Type *const type = prefetch.getArgOperand(1)->getType();
  prefetch.setArgOperand(1, llvm::ConstantInt::get(type, 0)); // To read,
  prefetch.setArgOperand(2, llvm::ConstantInt::get(type, 3)); // with the most locality.
}

void adopt(llvm::Function &function, bool streams) {
  std::vector<llvm::MemIntrinsic *> calls;
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    // Halide takes different buffers to be disjoint, and `old` is `dst`.
    instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
    auto *const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    auto *const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (load && is_in_tensor(load->getPointerOperand())) {
      load->setAlignment(llvm::Align(1));
    } else if (store && is_in_tensor(store->getPointerOperand())) {
      if (streams)
        stream(*store);
      else
        store->setAlignment(llvm::Align(1));
    } else if (auto *const call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      if (streams && is_in_tensor(call->getDest()))
        decline_to_stream();
      calls.push_back(call);
    } else if (auto *const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
               call && call->getIntrinsicID() == llvm::Intrinsic::prefetch) {
      keep_in_cache(*call);
    }
  }
  for (llvm::MemIntrinsic *call : calls)
    expand(*call);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
}

} // namespace

void adopt_pipelines(llvm::Module &module, const PipelineSet &set) {
  llvm::StripDebugInfo(module);
  module.setSourceFileName("kernel");
  for (llvm::GlobalObject &object : module.global_objects()) {
    if (!object.isDeclaration() && !object.hasAppendingLinkage()) {
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
      object.setComdat(nullptr);
    }
  }
  for (const Pipeline &pipeline : set.pipelines)
    adopt(*module.getFunction(pipeline.name), pipeline.dst.starts_on_line);
}

} // namespace reaxis::compiler::halide
