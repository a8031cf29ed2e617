// The bytes of a cell, wherever in a thread's 32-bit registers they lie. A shuffle only reorders
// this list, and instructions are emitted when bytes must meet in one register.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

class Registers {
public:
  struct Byte {
    Value word;
    int64_t position = 0;
  };

  Registers() = default;
  /// The bytes of a vector of any element type.
  Registers(Emitter &emitter, Value vector);

  /// As a vector of words, or of narrower integers if they do not fill those.
  Value toVector(Emitter &emitter) const;

  SmallVector<Byte> bytes;
};

} // namespace mlir::reaxis
