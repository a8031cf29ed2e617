#include "compiler/llvm/pin_shuffles.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

namespace reaxis::compiler {

namespace {

/// Shuffles that only join or cut vectors belong to a load or a store, and must fold into it.
bool is_inner_step(const llvm::ShuffleVectorInst &shuffle) {
  const uint64_t bits = shuffle.getType()->getPrimitiveSizeInBits();
  return !shuffle.changesLength() && bits >= 128 && llvm::isPowerOf2_64(bits) &&
         llvm::any_of(shuffle.users(), [](const llvm::User *user) {
           const auto *next = llvm::dyn_cast<llvm::ShuffleVectorInst>(user);
           return next && !next->changesLength();
         });
}

/// The barrier takes only floats. A byte that a mask leaves open must not spoil the rest of one.
void pin(llvm::ShuffleVectorInst &shuffle) {
  llvm::IRBuilder builder(shuffle.getNextNode());
  llvm::Type *floats = llvm::FixedVectorType::get(builder.getFloatTy(),
                                                  shuffle.getType()->getPrimitiveSizeInBits() / 32);
  const auto uses = llvm::to_vector(llvm::make_pointer_range(shuffle.uses()));
  const bool has_holes = llvm::is_contained(shuffle.getShuffleMask(), llvm::PoisonMaskElem);
  llvm::Value *whole = has_holes ? builder.CreateFreeze(&shuffle) : &shuffle;
  llvm::Value *pinned = builder.CreateBitCast(
      builder.CreateArithmeticFence(builder.CreateBitCast(whole, floats), floats),
      shuffle.getType());
  for (llvm::Use *use : uses)
    use->set(pinned);
}

} // namespace

void pin_shuffles(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction))
        if (is_inner_step(*shuffle))
          pin(*shuffle);
}

} // namespace reaxis::compiler
