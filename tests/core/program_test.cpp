#include "runtime/core/request/call_values.h"
#include "runtime/generic/generic_kernel.h"

#include <gmock/gmock.h>

namespace reaxis::core {
namespace {

using Role = Buffer::Role;

constexpr Size first = Size::symbol(0), second = Size::symbol(1);

/// Triples `?0` bytes and reverses them into floats, repeats those `?1` times, widens the copies,
/// and adds a quarter of them to the destination.
const Program program{
    {{Role::workspace, Size::symbol(0) * 4},
     {Role::source, Size::symbol(0)},
     {Role::workspace, Size::symbol(0) * Size::symbol(1) * 4},
     {Role::workspace, Size::symbol(0) * Size::symbol(1) * 8},
     {Role::destination, Size::symbol(0) * Size::symbol(1) * 8}},
    {{parse_problem("u8 [?0:-1:4] cast(f32) scale"), 1, 0, {{3}}, {first}},
     {parse_problem("bytes4 [?1:0:4*?0, ?0:4:4]"), 0, 2, {}, {first, second}},
     {parse_problem("f32 [?0*?1:4:8] cast(f64)"), 2, 3, {}, {first, second}},
     {parse_problem("f64 [?0*?1:8:8] scale accumulate"), 3, 4, {{0.25}, 0}, {first, second}}}};

TEST(Program, RunsThroughWorkspacesOfDifferentSizes) {
  const std::vector<int64_t> extents{40, 2};
  std::vector<uint8_t> src(40);
  std::vector<double> dst(80, 100), expected;
  for (size_t index = 0; index < dst.size(); ++index) {
    src[index % 40] = index % 40;
    expected.push_back(1000 + 1.5 * double(39 - index % 40));
  }
  std::vector<std::byte> workspace(workspace_bytes(program, extents));
  EXPECT_EQ(workspace.size(), 160 + 320 + 640 + 3 * cache_line_bytes);

  CallValues values(program, extents);
  values.src = src.data();
  values.dst = dst.data();
  values.workspaces = workspace.data();
  values.alpha = 2;
  values.beta = 10;
  // As a job does, it binds every stage before it runs any.
  std::vector<Arguments<CallValues>> bound;
  bound.reserve(program.stages.size());
  std::vector<StageStorage> storage(program.stages.size());
  for (size_t stage = 0; stage < program.stages.size(); ++stage) {
    values.storage = &storage[stage];
    bound.push_back(bind(program, stage, values));
  }
  for (size_t stage = 0; stage < bound.size(); ++stage) {
    const KernelParams params = params_of(bound[stage]);
    runtime::GenericKernel(program.stages[stage].problem)(bound[stage].src, bound[stage].dst,
                                                          &params, 0, all_tasks);
  }
  EXPECT_EQ(dst, expected);
  for (size_t stage = 0; stage < 2; ++stage)
    EXPECT_GE(bound[stage + 1].dst - bound[stage].dst, 160 << stage);
  EXPECT_LE(bound[2].dst + 640, workspace.data() + workspace.size());
}

TEST(Program, AStageIsEmptyByItsOwnExtents) {
  const std::vector<int64_t> extents{40, 0};
  std::vector<std::byte> workspace(workspace_bytes(program, extents));
  CallValues values(program, extents);
  StageStorage storage;
  values.workspaces = workspace.data();
  values.storage = &storage;
  for (size_t stage = 0; stage < program.stages.size(); ++stage)
    EXPECT_EQ(bind(program, stage, values).has_elements, stage == 0);
}

} // namespace
} // namespace reaxis::core
