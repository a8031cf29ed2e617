// Building requests through the public API, and what it refuses.

#include "tests/runtime/fixture.h"

#include <reaxis/dlpack.h>

namespace reaxis::test {
namespace {

using Requests = RuntimeTest;

TEST_F(Requests, ArraysAndTextAgree) {
  Request request(REAXIS_U8, {dynamic, 4, 6});
  request.flip({-1}).reshape({-1, 4, 2, 3}).permute({3, 0, 1, 2}).transpose(0, 1).cast(REAXIS_F32);
  request.scale(0.5);
  EXPECT_EQ(request.text(), Request("u8[?,4,6] flip(2) reshape(-1,4,2,3) permute(3,0,1,2) "
                                    "transpose(0,1) cast(f32) scale(0.5)")
                                .text());
  EXPECT_EQ(Request(request.text()).text(), request.text());
  EXPECT_EQ(request.output().dtype, REAXIS_F32);
  EXPECT_EQ(request.dynamic_count(), 1);
  EXPECT_THAT(request.output_shape(), ElementsAre(dynamic, 3, 4, 2));
  EXPECT_THAT(request.output_shape({7, 4, 6}), ElementsAre(7, 3, 4, 2));
  EXPECT_THAT([&] { request.output_shape({7, 5, 6}); }, Fails(REAXIS_ERROR_INPUT, "[7,5,6]"));
}

TEST_F(Requests, AbsentAxesReverseAndNoAxesDoNot) {
  EXPECT_THAT(Request(REAXIS_F32, {2, 3, 4}).transpose().output_shape(), ElementsAre(4, 3, 2));
  EXPECT_THAT([] { Request(REAXIS_F32, {2, 3}).permute({}); },
              Fails(REAXIS_ERROR_INPUT, "missing"));
}

TEST_F(Requests, Rearrange) {
  Request request(REAXIS_F32, {2, 6, 5});
  EXPECT_THAT(request.rearrange("b (h d) n -> b h n d", {{"h", 3}}).output_shape(),
              ElementsAre(2, 3, 5, 2));
}

template <typename Integer>
std::vector<int64_t> permuted_by(DType dtype, std::vector<Integer> every_other) {
  const int64_t count = std::ssize(every_other) / 2, stride_bytes = 2 * sizeof(Integer);
  return Request(REAXIS_F32, {2, 3, 4})
      .permute_by({every_other.data(), dtype, 1, &count, &stride_bytes})
      .output_shape();
}

TEST_F(Requests, PermutationArrivesAsATensorOfAnyIntegerType) {
  const auto expected = ElementsAre(4, 2, 3);
  EXPECT_THAT(permuted_by<int8_t>(REAXIS_I8, {-1, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<int16_t>(REAXIS_I16, {2, 9, -3, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<int32_t>(REAXIS_I32, {2, 9, 0, 9, -2, 9}), expected);
  EXPECT_THAT(permuted_by<int64_t>(REAXIS_I64, {-1, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<uint8_t>(REAXIS_U8, {2, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<uint16_t>(REAXIS_U16, {2, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<uint32_t>(REAXIS_U32, {2, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT(permuted_by<uint64_t>(REAXIS_U64, {2, 9, 0, 9, 1, 9}), expected);
  EXPECT_THAT([] { permuted_by<uint8_t>(REAXIS_U8, {255, 9, 0, 9, 1, 9}); },
              Fails(REAXIS_ERROR_AXIS, "255"));
  EXPECT_THAT([] { permuted_by<uint64_t>(REAXIS_U64, {UINT64_MAX, 9, 0, 9, 1, 9}); },
              Fails(REAXIS_ERROR_AXIS, "18446744073709551615"));
  EXPECT_THAT([] { permuted_by<float>(REAXIS_F32, {2, 9, 0, 9, 1, 9}); },
              Fails(REAXIS_ERROR_TYPE, "f32"));
}

TEST_F(Requests, RefusalsNameTheirCauseAndChangeNothing) {
  Request request(REAXIS_F32, {2, 3, 4});
  const std::string before = request.text();
  EXPECT_THAT([&] { request.flip({0, 0, 1}); }, Fails(REAXIS_ERROR_INPUT, "repeated"));
  EXPECT_THAT([&] { request.flip({3, 0, 1}); }, Fails(REAXIS_ERROR_AXIS, "axis 3"));
  EXPECT_THAT([&] { request.permute({0, 2}); }, Fails(REAXIS_ERROR_INPUT, "missing"));
  EXPECT_THAT([&] { request.reshape({5, 5}); }, Fails(REAXIS_ERROR_INPUT, "size"));
  EXPECT_THAT([&] { request.into({48, 0, 4}); }, Fails(REAXIS_ERROR_INPUT, "stride"));
  EXPECT_THAT([&] { request.cast(REAXIS_DTYPE(REAXIS_KIND_FLOAT, 3)); },
              Fails(REAXIS_ERROR_TYPE, "3 bytes"));
  EXPECT_EQ(request.text(), before);

  EXPECT_THAT([] { Request(REAXIS_F32, {2, -1}); }, Fails(REAXIS_ERROR_INPUT, "negative"));
  EXPECT_THAT([] { Request(REAXIS_F32, {INT64_MAX / 2, 3}); },
              Fails(REAXIS_ERROR_INPUT, "overflow"));
  EXPECT_THAT([] { Request(REAXIS_F32, Numbers(65, 1)); }, Fails(REAXIS_ERROR_INPUT, "64"));
}

TEST_F(Requests, NullPointersAreErrors) {
  reaxis_request *request = nullptr;
  reaxis_plan *plan = nullptr;
  const Tensor no_shape{nullptr, REAXIS_F32, 2, nullptr, nullptr};
  const Request valid("f32[2] flip(0)");
  for (const reaxis_status status :
       {reaxis_request_parse(nullptr, nullptr, &request), reaxis_request_create(nullptr, &request),
        reaxis_request_create(&no_shape, &request), reaxis_request_flip(nullptr, nullptr, 0),
        reaxis_plan_create(nullptr, nullptr, &plan),
        reaxis_plan_create(valid.get(), nullptr, nullptr),
        reaxis_plan_run(nullptr, nullptr, nullptr, nullptr), reaxis_plan_wait(nullptr),
        reaxis_plan_run(Plan(valid, on_generic).get(), nullptr, nullptr, nullptr),
        reaxis_apply(nullptr, nullptr, "", nullptr, nullptr), reaxis_stats_get(nullptr),
        reaxis_setting_set(nullptr, ""), reaxis_cache_list(nullptr, nullptr)})
    EXPECT_EQ(status, REAXIS_ERROR_INPUT);
  EXPECT_THAT(reaxis_error_message(), HasSubstr("null pointer"));
  EXPECT_EQ(request, nullptr);
  EXPECT_EQ(plan, nullptr);
}

TEST_F(Requests, OptionStructsOfOtherReleasesWork) {
  const Request request("f32[2] flip(0)");
  struct {
    reaxis_options known;
    uint64_t newer;
  } options{{.size = sizeof options, .backend = REAXIS_BACKEND_GENERIC}, 0};
  const auto status = [&] { return reaxis_warm(request.get(), &options.known); };
  EXPECT_EQ(status(), REAXIS_OK);
  options.newer = 1;
  EXPECT_EQ(status(), REAXIS_ERROR_INPUT);

  options.known.threads = -1;
  options.known.size = offsetof(reaxis_options, flags);
  EXPECT_EQ(status(), REAXIS_OK);
  options.known.size = sizeof options.known;
  EXPECT_EQ(status(), REAXIS_ERROR_INPUT);
  options.known.size = 0;
  EXPECT_EQ(status(), REAXIS_ERROR_INPUT);
  EXPECT_THAT(reaxis_error_message(), HasSubstr("sizeof(reaxis_options)"));

  Stats older{.size = offsetof(Stats, compile_failures), .compile_failures = 77};
  EXPECT_EQ(reaxis_stats_get(&older), REAXIS_OK);
  EXPECT_EQ(older.compile_failures, 77);
}

// A field that a later release put in padding would be garbage from programs built for this one.
static_assert(sizeof(reaxis_call) == offsetof(reaxis_call, stream) + sizeof(void *));

TEST_F(Requests, StructsLeaveRoomToGrow) {
  const Plan plan("f32[2] flip(0)", on_generic);
  size_t size = 0;
  const auto note_size = [](void *into, const reaxis_stage_info *stage) {
    *static_cast<size_t *>(into) = stage->size;
  };
  check(reaxis_plan_describe(plan.get(), note_size, &size));
  EXPECT_EQ(size, sizeof(reaxis_stage_info));

  const reaxis_call newer{.size = sizeof newer, .reserved = 1};
  EXPECT_THAT([&] { check(reaxis_plan_workspace_bytes(plan.get(), &newer, &size)); },
              Fails(REAXIS_ERROR_INPUT, "reserved"));
  EXPECT_THAT([&] { Plan(plan.request(), {.backend = Backend(4)}); },
              Fails(REAXIS_ERROR_INPUT, "back end"));
}

TEST_F(Requests, DlpackCountsStridesInElementsAndAddsItsOffset) {
  std::array<int16_t, 9> memory{9, 0, 1, 2, 9, 3, 4, 5, 9};
  std::array<int16_t, 6> output{};
  std::array<int64_t, 2> shape{2, 3}, strides{4, 1}, output_shape{3, 2};
  const DLTensor src{memory.data(), {kDLCPU, 0},    2, {kDLInt, 16, 1},
                     shape.data(),  strides.data(), 2};
  const DLTensor dst{output.data(), {kDLCPU, 0}, 2, src.dtype, output_shape.data(), nullptr, 0};
  reaxis_request *handle = nullptr;
  check(reaxis_request_from_dlpack(&src, &handle));
  const Plan plan(Request(handle).transpose(), on_generic);
  check(reaxis_plan_run_dlpack(plan.get(), &src, &dst, nullptr));
  EXPECT_THAT(output, ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST_F(Requests, DlpackTypesAndDevices) {
  const auto dtype = [](DLDataType type, DLDeviceType device = kDLCPU) {
    const DLTensor tensor{nullptr, {device, 0}, 0, type, nullptr, nullptr, 0};
    std::array<int64_t, REAXIS_MAX_RANK> strides;
    Tensor view;
    check(reaxis_tensor_from_dlpack(&tensor, strides.data(), &view));
    return view.dtype;
  };
  EXPECT_EQ(dtype({kDLBfloat, 16, 1}), REAXIS_BF16);
  EXPECT_EQ(dtype({kDLComplex, 128, 1}), REAXIS_C128);
  EXPECT_EQ(dtype({6, 8, 1}), REAXIS_BOOL);
  EXPECT_EQ(dtype({10, 8, 1}), REAXIS_BYTES(1));
  EXPECT_EQ(dtype({kDLFloat, 32, 3}), REAXIS_BYTES(12));
  EXPECT_THAT([&] { dtype({kDLInt, 4, 1}); }, Fails(REAXIS_ERROR_TYPE, "4 bits"));
  EXPECT_THAT([&] { dtype({kDLInt, 8, 1}, kDLCUDA); }, Fails(REAXIS_ERROR_INPUT, "host memory"));
}

TEST_F(Requests, SettingsAreChecked) {
  set_setting("memory_limit", "3M");
  EXPECT_EQ(setting("memory_limit"), "3145728");
  for (const char *bad : {"", "M", "-1", "1.5M", "9999999999999G", "12 cows"})
    EXPECT_THAT([&] { set_setting("memory_limit", bad); },
                Fails(REAXIS_ERROR_INPUT, "memory_limit"));
  EXPECT_EQ(setting("memory_limit"), "3145728");
  EXPECT_THAT([] { setting("cache"); }, Fails(REAXIS_ERROR_INPUT, "cache_dir"));
  const char *foreign = setting("target").starts_with("aarch64") ? "x86-64" : "aarch64";
  EXPECT_THAT([&] { set_setting("target", foreign); }, Fails(REAXIS_ERROR_INPUT, "cannot run"));
}

} // namespace
} // namespace reaxis::test
