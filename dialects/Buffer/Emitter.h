// Index arithmetic and control flow that fold as they are built.
//
// Most sizes in a kernel are constants. Folding them here leaves IR that is short enough to read,
// and saves the JIT a run of the canonicaliser.

#pragma once

#include "dialects/IR/BufferOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::reaxis {

class Emitter;

/// A value of type `index`, plus a constant. Either part may be missing.
class Index {
public:
  Index(int64_t constant = 0) : offset(constant) {}
  Index(Emitter &emitter, Value value);

  std::optional<int64_t> constant() const { return base ? std::nullopt : std::optional(offset); }

  friend Index operator+(Index left, Index right);
  friend Index operator-(Index left, Index right);
  friend Index operator*(Index left, Index right);
  /// Division, remainder and shift are of values that are not negative.
  friend Index operator/(Index left, Index right);
  friend Index operator%(Index left, Index right);
  friend Index operator>>(Index left, Index right);
  friend Index operator&(Index left, Index right);
  friend Index operator|(Index left, Index right);
  friend Index min(Index left, Index right);
  friend Index max(Index left, Index right);

private:
  friend class Emitter;

  template <typename Op>
  static Index emit(Index left, Index right);

  Emitter *emitter = nullptr;
  Value base;
  int64_t offset = 0;
};

/// Builds ops in front of a copy, which they are going to replace.
class Emitter : public ImplicitLocOpBuilder {
public:
  explicit Emitter(CopyOp copy);
  ~Emitter();
  Emitter(const Emitter &) = delete;
  Emitter &operator=(const Emitter &) = delete;

  Index index(Value value) { return {*this, value}; }
  /// `size` for the extents that the copy is given.
  Index evaluate(core::Size size);
  SmallVector<Index> evaluate(ArrayRef<core::Size> sizes);
  Index addressOf(Value buffer);
  Value materialise(Index index);

  Value equal(Index left, Index right);
  Value less(Index left, Index right);
  Index select(Value condition, Index ifTrue, Index ifFalse);

  /// A constant that serves the whole function.
  Value constant(TypedAttr value);
  /// `entries[position]`. What is not known yet is read from a constant table of the module.
  Index lookUp(ArrayRef<int64_t> entries, Index position);
  /// Stack memory that is reserved once, when the function is entered.
  Value reserve(MemRefType type);
  /// The same, with a type that does not say how long it is. Only one schedule runs in a call, so
  /// all that name one purpose share the memory.
  Value reserveArray(StringRef purpose, int64_t count, Type element);

  /// Builds `body` for each step of `[begin, end)`, with no loop if there is known to be one step.
  void forEach(Index begin, Index end, Index step, function_ref<void(Index)> body);
  void forEach(Index begin, Index end, function_ref<void(Index)> body) {
    forEach(begin, end, 1, body);
  }
  void branch(Value condition, function_ref<void()> ifTrue, function_ref<void()> ifFalse = nullptr);

private:
  Value compare(arith::CmpIPredicate predicate, Index left, Index right);

  SmallVector<Value> extents;
  Block *entry;
  DenseMap<Attribute, Value> constants;
  DenseMap<StringRef, Value> arrays;
  SmallVector<int64_t> tableEntries;
  memref::GetGlobalOp table; ///< Of no length until the Emitter ends.
};

/// Indices on the stack. LLVM keeps them in registers if it knows every position.
class Variables {
public:
  Variables(Emitter &emitter, int64_t count);

  Index get(Index position) const;
  void set(Index position, Index value) const;

private:
  Emitter &emitter;
  Value memory;
};

} // namespace mlir::reaxis
