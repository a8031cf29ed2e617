#include "dialects/Buffer/Addressing.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::reaxis {

namespace {

bool isByteBuffer(MemRefType type, const LLVMTypeConverter &converter) {
  return type.getRank() == 1 && type.getElementType().isSignlessInteger(8) &&
         type.getLayout().isIdentity() && converter.convertType(type);
}

bool isPlain(VectorType type) { return type.getRank() == 1 && LLVM::isCompatibleType(type); }

class AccessLowering {
public:
  explicit AccessLowering(const LLVMTypeConverter &converter)
      : converter(converter),
        builder(UnknownLoc::get(&converter.getContext()), &converter.getContext()) {}

  void lower(vector::LoadOp op) {
    Operation *last = op;
    if (op->hasOneUse())
      if (auto cast = dyn_cast<vector::BitCastOp>(*op->user_begin());
          cast && isPlain(cast.getType()))
        last = cast;
    Value result = last->getResult(0);
    result.replaceAllUsesWith(LLVM::LoadOp::create(
        builder, result.getType(), address(op, op.getBase()), op.getAlignment().value_or(1),
        /*isVolatile=*/false, op.getNontemporal()));
    if (last != op)
      last->erase();
  }

  void lower(vector::StoreOp op) {
    Value value = op.getValueToStore();
    auto cast = value.getDefiningOp<vector::BitCastOp>();
    const bool absorbsCast = cast && cast->hasOneUse() && isPlain(cast.getSourceVectorType());
    LLVM::StoreOp::create(builder, absorbsCast ? cast.getSource() : value,
                          address(op, op.getBase()), op.getAlignment().value_or(1),
                          /*isVolatile=*/false, op.getNontemporal());
    if (absorbsCast) {
      cast->dropAllUses();
      cast.erase();
    }
  }

  void lower(memref::PrefetchOp op) {
    LLVM::Prefetch::create(builder, address(op, op.getMemref()), op.getIsWrite(),
                           op.getLocalityHint(), op.getIsDataCache());
  }

  void replace(auto op) {
    builder.setLoc(op.getLoc());
    builder.setInsertionPoint(op);
    lower(op);
    op.erase();
  }

  /// Last, so that no value by which a pointer is remembered can be freed and used again.
  void eraseUnusedOffsets() {
    for (arith::AddIOp sum : sums) {
      if (!sum->use_empty())
        continue;
      Operation *constant = sum.getRhs().getDefiningOp();
      sum.erase();
      if (constant->use_empty())
        constant->erase();
    }
  }

private:
  Value address(auto op, Value buffer) {
    Value offset = op.getIndices().front();
    int32_t displacement = 0;
    if (auto sum = offset.getDefiningOp<arith::AddIOp>()) {
      if (const auto constant = getConstantIntValue(sum.getRhs());
          constant && llvm::isInt<LLVM::kGEPConstantBitWidth>(*constant)) {
        offset = sum.getLhs();
        sums.insert(sum);
        displacement = static_cast<int32_t>(*constant);
      }
    }
    Value &base = bases[{op->getBlock(), buffer, offset}];
    if (!base)
      base = advance(MemRefDescriptor(convert(buffer)).alignedPtr(builder, builder.getLoc()),
                     convert(offset));
    return displacement == 0 ? base : advance(base, displacement);
  }

  Value advance(Value pointer, LLVM::GEPArg bytes) {
    return LLVM::GEPOp::create(builder, pointer.getType(), builder.getI8Type(), pointer,
                               ArrayRef(bytes));
  }

  Value convert(Value value) {
    return UnrealizedConversionCastOp::create(builder, converter.convertType(value.getType()),
                                              value)
        .getResult(0);
  }

  const LLVMTypeConverter &converter;
  ImplicitLocOpBuilder builder;
  DenseMap<std::tuple<Block *, Value, Value>, Value> bases;
  SetVector<arith::AddIOp> sums; ///< Of an offset and a constant.
};

} // namespace

void lowerByteAccesses(Operation *root, const LLVMTypeConverter &converter) {
  SmallVector<Operation *> accesses;
  root->walk([&](Operation *op) {
    if (TypeSwitch<Operation *, bool>(op)
            .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
              return isByteBuffer(access.getMemRefType(), converter) &&
                     isPlain(access.getVectorType());
            })
            .Case([&](memref::PrefetchOp access) {
              return isByteBuffer(access.getMemRefType(), converter);
            })
            .Default(false))
      accesses.push_back(op);
  });

  AccessLowering lowering(converter);
  for (Operation *op : accesses)
    TypeSwitch<Operation *>(op).Case<vector::LoadOp, vector::StoreOp, memref::PrefetchOp>(
        [&](auto access) { lowering.replace(access); });
  lowering.eraseUnusedOffsets();
}

} // namespace mlir::reaxis
