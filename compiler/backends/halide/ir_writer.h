// Integer arithmetic and structured control flow over LLVM's IRBuilder.

#pragma once

#include "llvm/IR/IRBuilder.h"

namespace reaxis::compiler::halide {

/// A 64-bit integer, or the result of a comparison, whose operators append instructions.
struct Int {
  llvm::IRBuilder<> *builder;
  llvm::Value *value;

  Int constant(int64_t number) const { return {builder, builder->getInt64(number)}; }

  Int operator+(Int other) const { return {builder, builder->CreateAdd(value, other.value)}; }
  Int operator-(Int other) const { return {builder, builder->CreateSub(value, other.value)}; }
  Int operator*(Int other) const { return {builder, builder->CreateMul(value, other.value)}; }
  Int operator&(Int other) const { return {builder, builder->CreateAnd(value, other.value)}; }
  Int operator|(Int other) const { return {builder, builder->CreateOr(value, other.value)}; }
  Int operator<(Int other) const { return {builder, builder->CreateICmpSLT(value, other.value)}; }
  /// These two take operands that are not negative.
  Int operator/(Int other) const { return {builder, builder->CreateUDiv(value, other.value)}; }
  Int operator%(Int other) const { return {builder, builder->CreateURem(value, other.value)}; }

  Int operator+(int64_t number) const { return *this + constant(number); }
  Int operator-(int64_t number) const { return *this - constant(number); }
  Int operator*(int64_t number) const { return *this * constant(number); }
  Int operator/(int64_t number) const { return *this / constant(number); }
  Int operator%(int64_t number) const { return *this % constant(number); }
  Int operator<(int64_t number) const { return *this < constant(number); }
  Int operator>(int64_t number) const { return constant(number) < *this; }
};

inline Int select(Int condition, Int chosen, Int otherwise) {
  return {condition.builder,
          condition.builder->CreateSelect(condition.value, chosen.value, otherwise.value)};
}
inline Int min(Int left, Int right) { return select(left < right, left, right); }
inline Int max(Int left, Int right) { return select(left < right, right, left); }

/// Writes the body of one function.
class IrWriter : public llvm::IRBuilder<> {
public:
  using Body = llvm::function_ref<void()>;

  explicit IrWriter(llvm::Function &function)
      : IRBuilder(llvm::BasicBlock::Create(function.getContext(), "", &function)),
        function_(function) {}

  Int wrap(llvm::Value *value) { return {this, value}; }
  Int integer(int64_t number) { return wrap(getInt64(number)); }
  llvm::Value *argument(size_t index) const { return function_.getArg(index); }

  /// Stack memory that lasts for the whole call.
  llvm::Value *reserve(llvm::Type *type) {
    llvm::BasicBlock &entry = function_.getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  }

  void branch(Int condition, Body then, Body otherwise = [] {}) {
    llvm::BasicBlock *const blocks[] = {new_block(), new_block(), new_block()};
    CreateCondBr(condition.value, blocks[0], blocks[1]);
    for (const int arm : {0, 1}) {
      SetInsertPoint(blocks[arm]);
      (arm == 0 ? then : otherwise)();
      CreateBr(blocks[2]);
    }
    SetInsertPoint(blocks[2]);
  }

  void for_each(Int first, Int end, llvm::function_ref<void(Int)> body) {
    llvm::BasicBlock *const before = GetInsertBlock();
    llvm::BasicBlock *const loop = new_block();
    llvm::BasicBlock *const after = new_block();
    CreateCondBr((first < end).value, loop, after);
    SetInsertPoint(loop);
    llvm::PHINode *const step = CreatePHI(getInt64Ty(), 2);
    step->addIncoming(first.value, before);
    body(wrap(step));
    const Int next = wrap(step) + 1;
    step->addIncoming(next.value, GetInsertBlock());
    CreateCondBr((next < end).value, loop, after);
    SetInsertPoint(after);
  }

private:
  llvm::BasicBlock *new_block() { return llvm::BasicBlock::Create(getContext(), "", &function_); }

  llvm::Function &function_;
};

} // namespace reaxis::compiler::halide
