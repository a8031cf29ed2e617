// The C API reads a DLTensor as DLPack's header says.

#include "tests/runtime/fixture.h"

#include <reaxis/dlpack.h>

namespace reaxis::test {
namespace {

using Dlpack = RuntimeTest;

constexpr uint8_t float6_e2m3fn = 15, float6_e3m2fn = 16, float4_e2m1fn = 17;

DLTensor matrix(void *data, DLDataType type, std::array<int64_t, 2> &shape) {
  return {data, {kDLCPU, 0}, 2, type, shape.data(), nullptr, 0};
}

void transpose(const DLTensor &src, const DLTensor &dst) {
  reaxis_request *handle = nullptr;
  check(reaxis_request_from_dlpack(&src, &handle));
  const Plan plan(Request(handle).transpose(), on_generic);
  check(reaxis_plan_run_dlpack(plan.get(), &src, &dst, nullptr));
}

DType dtype_of(DLDataType type) {
  const DLTensor scalar{nullptr, {kDLCPU, 0}, 0, type, nullptr, nullptr, 0};
  std::array<int64_t, REAXIS_MAX_RANK> strides_bytes;
  Tensor view;
  check(reaxis_tensor_from_dlpack(&scalar, strides_bytes.data(), &view));
  return view.dtype;
}

TEST_F(Dlpack, AnElementIsAllItsLanes) {
  EXPECT_EQ(dtype_of({float4_e2m1fn, 4, 2}), REAXIS_BYTES(1));
  EXPECT_EQ(dtype_of({float6_e3m2fn, 6, 4}), REAXIS_BYTES(3));
  EXPECT_EQ(dtype_of({kDLUInt, 1, 32}), REAXIS_BYTES(4));
  EXPECT_EQ(dtype_of({kDLInt, 12, 2}), REAXIS_BYTES(3));
  EXPECT_EQ(dtype_of({kDLFloat, 128, 65535}), REAXIS_BYTES(16 * 65535));
  EXPECT_THAT([] { dtype_of({kDLInt, 4, 3}); }, Fails(REAXIS_ERROR_TYPE, "12 bits"));
  EXPECT_THAT([] { dtype_of({kDLInt, 8, 0}); }, Fails(REAXIS_ERROR_TYPE, "0 bits"));
  EXPECT_THAT([] { dtype_of({kDLInt, 0, 8}); }, Fails(REAXIS_ERROR_TYPE, "0 bits"));
}

TEST_F(Dlpack, TheNarrowestFloatsHaveOnlyTheirOwnWidth) {
  EXPECT_THAT([] { dtype_of({float4_e2m1fn, 8, 1}); }, Fails(REAXIS_ERROR_TYPE, "4 bits, not 8"));
  EXPECT_THAT([] { dtype_of({float6_e2m3fn, 8, 1}); }, Fails(REAXIS_ERROR_TYPE, "6 bits, not 8"));
  EXPECT_THAT([] { dtype_of({float6_e3m2fn, 4, 2}); }, Fails(REAXIS_ERROR_TYPE, "6 bits, not 4"));
}

TEST_F(Dlpack, StridesCountWholeElementsAndMayBeNegative) {
  std::array<uint8_t, 6> input{1, 2, 3, 4, 5, 6}, output{};
  std::array<int64_t, 2> shape{2, 3}, strides{-3, 1}, output_shape{3, 2};
  DLTensor src = matrix(input.data(), {float4_e2m1fn, 4, 2}, shape);
  src.strides = strides.data();
  src.byte_offset = 3;
  transpose(src, matrix(output.data(), src.dtype, output_shape));
  EXPECT_THAT(output, ElementsAre(4, 1, 5, 2, 6, 3));
}

TEST_F(Dlpack, OnlyAnEmptyTensorMayHaveNoData) {
  std::array<uint8_t, 4> memory{};
  std::array<int64_t, 2> square{2, 2}, empty{0, 0};
  const DLTensor real = matrix(memory.data(), {kDLUInt, 8, 1}, square);
  for (const uint64_t offset : {0, 64}) {
    DLTensor missing = matrix(nullptr, real.dtype, square);
    missing.byte_offset = offset;
    EXPECT_THAT([&] { transpose(missing, real); }, Fails(REAXIS_ERROR_INPUT, "source is a null"));
    EXPECT_THAT([&] { transpose(real, missing); },
                Fails(REAXIS_ERROR_INPUT, "destination is a null"));
    missing.shape = empty.data();
    EXPECT_NO_THROW(transpose(missing, missing));
  }
}

TEST_F(Dlpack, ImpossibleFieldsAreRefused) {
  std::array<int32_t, 4> input{}, output{};
  std::array<int64_t, 2> shape{2, 2}, negative{2, -2}, huge{INT64_MAX / 2, 1};
  const auto with = [&](auto change) {
    return [&, change] {
      DLTensor src = matrix(input.data(), {kDLInt, 32, 1}, shape);
      change(src);
      transpose(src, matrix(output.data(), src.dtype, shape));
    };
  };
  const auto refused = [](const char *cause) { return Fails(REAXIS_ERROR_INPUT, cause); };
  EXPECT_THAT(with([](DLTensor &t) { t.ndim = -1; }), refused("negative rank"));
  EXPECT_THAT(with([](DLTensor &t) { t.ndim = 65; }), refused("rank 65"));
  EXPECT_THAT(with([](DLTensor &t) { t.shape = nullptr; }), refused("null pointer"));
  EXPECT_THAT(with([&](DLTensor &t) { t.shape = negative.data(); }), refused("-2"));
  EXPECT_THAT(with([&](DLTensor &t) { t.strides = huge.data(); }), refused("overflows"));
  EXPECT_THAT(with([](DLTensor &t) { t.byte_offset = UINT64_MAX; }), refused("byte offset"));
}

} // namespace
} // namespace reaxis::test
