#pragma once

#include "mlir/IR/Dialect.h"

#include "dialects/IR/Dialect.h.inc"
