// Cuts, operands, sums and narrow types, on random schedules and through the dialect. The yardstick
// is the generic kernel, which tests/python/test_steps.py holds to an independent reference.

#include "compiler/driver/replay.h"
#include "runtime/core/request/call_values.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/request/operands.h"
#include "runtime/generic/generic_kernel.h"
#include "tests/compiler/schedule_check.h"
#include "tools/workbench/function.h"

#include <gmock/gmock.h>

#include <deque>

namespace reaxis::test {
namespace {

using Bytes = std::vector<std::byte>;

/// A request with 5 for each `?`, and small numbers for its source and its operands.
class Job {
public:
  Job(std::string_view text, Random &random) : request(core::parse_request(text)) {
    const Numbers given(request.symbol_count(), 5);
    core::SymbolValues storage;
    std::ranges::copy(request.symbols().evaluate(given, storage), std::back_inserter(symbols_));
    add_input(request.input(), random);
    for (const core::Operand &operand : core::list_operands(request))
      add_input(operand.type, random);
  }

  Bytes run(const std::function<Kernel(const core::Problem &)> &make_kernel) const {
    const core::Program program = core::normalise(request);
    const GuardedBuffer result(bytes_of(request.output()));
    Bytes workspaces(core::workspace_bytes(program, symbols_));
    std::vector<const void *> operands;
    for (size_t index = 1; index < inputs_.size(); ++index)
      operands.push_back(inputs_[index].data());
    core::StageStorage storage;
    core::CallValues values(program, symbols_);
    values.src = inputs_.front().data();
    values.dst = result.data();
    values.workspaces = workspaces.data();
    values.operands = operands;
    values.storage = &storage;
    for (size_t stage = 0; stage < program.stages.size(); ++stage) {
      const auto arguments = core::bind(program, stage, values);
      const core::KernelParams params = params_of(arguments);
      if (arguments.has_elements)
        make_kernel(program.stages[stage].problem)(arguments.src, arguments.dst, &params, 0,
                                                   core::all_tasks);
    }
    return {result.data(), result.data() + bytes_of(request.output())};
  }

  Bytes expected() const {
    return run([](const core::Problem &problem) -> Kernel {
      return [kernel = std::make_shared<runtime::GenericKernel>(problem)](auto... arguments) {
        return (*kernel)(arguments...);
      };
    });
  }

  Bytes run(const std::string &function, const workbench::FunctionOptions &options,
            const Numbers &indices = {}) const {
    const std::unique_ptr<workbench::Function> compiled(
        workbench::reaxis_compile_function(function, options));
    Bytes result(bytes_of(request.output()));
    std::vector<workbench::TensorView> tensors(inputs_.size());
    for (size_t index = 0; index < inputs_.size(); ++index)
      tensors[index] = {inputs_[index].data(), shapes_[index]};
    const Numbers shape = shape_of(request.output());
    tensors.push_back({result.data(), shape});
    compiled->run(tensors, indices);
    return result;
  }

  const core::Request request;

private:
  Numbers shape_of(const core::TensorType &type) const {
    Numbers shape;
    for (const core::Size extent : type.shape)
      shape.push_back(core::evaluate(core::Formula(extent), symbols_));
    return shape;
  }

  int64_t bytes_of(const core::TensorType &type) const {
    const int64_t count = core::evaluate(core::Formula(core::element_count(type.shape)), symbols_);
    return type.element.is_half_byte() ? (count + 1) / 2 : count * type.element.bytes;
  }

  void add_input(const core::TensorType &type, Random &random) {
    const core::ElementType element = type.element;
    Bytes bytes;
    while (std::ssize(bytes) < bytes_of(type)) {
      if (element.is_float() && !element.is_half_byte())
        core::encode(core::Number(2 * random.between(-200, 200) + 1) / 14, element, bytes);
      else if (element.is_complex())
        core::encode(random.between(-99, 99), core::compute_type(element), bytes);
      else
        bytes.push_back(std::byte(random.between(0, 255)));
    }
    std::ranges::copy(bytes, inputs_.emplace_back(bytes_of(type)).data());
    shapes_.push_back(shape_of(type));
  }

  Numbers symbols_;
  std::deque<GuardedBuffer> inputs_;
  std::vector<Numbers> shapes_;
};

TEST(Steps, RandomSchedulesOnEveryTarget) {
  Random random(16);
  for (const char *text : {
           "u8[19,37,4] slice(..., 2::-1) pad((1,1),(0,0),(0,0), value=114) permute(2,0,1)",
           "u8[19,37,3] permute(2,0,1) cast(f32) divide(255) normalize(mean=[4,5,6], axis=0)",
           "f32[?,70] divide($s, axis=0) round() offset($z, axis=1) cast(i8) transpose()",
           "f16[21,33] clip($low, $high, axis=(0,1)) transpose()",
           "c64[9,20] scale($s, axis=1) offset(2) transpose()",
           "bf16[3,?,40] repeat(2, axis=0) transpose(1,2)",
           "bf16[4,19,?] sum(axis=0) transpose()",
           "f32[18,35] sum(axis=1)",
           "f64[11,12] unpad((1,2),(2,0), mode=edge)",
           "u4[34,66] transpose()",
           "i4[7,64] cast(f16) scale($s, axis=0)",
           "f32[9,40] cast(f4e2m1)",
           "f32[17,33] transpose() cast(f8e4m3fn)",
           "f8e5m2[17,33] cast(bf16) transpose()",
       }) {
    const Job job(text, random);
    const Bytes expected = job.expected();
    for (int round = 0; round < scaled(2); ++round) {
      for (const core::Target &target : every_target()) {
        std::string log = core::to_string(target);
        const Bytes result = job.run([&](const core::Problem &problem) {
          const core::Schedule schedule = random_schedule(problem, random);
          log += "\n" + core::to_string(problem) + "\n" + core::to_string(schedule);
          return load_for(problem, schedule, target);
        });
        ASSERT_TRUE(result == expected) << text << "\n" << log;
      }
    }
  }
}

TEST(Steps, EachWayDownFromTheDialect) {
  Random random(17);
  for (const char *text : {
           "u8[9,?,4] slice(1::3, :-1, 2::-1) pad((1,2),(0,1),(0,0), value=200) permute(2,0,1)",
           "i16[?,6] slice(-2, ::-2) unslice((2,7), 1, 6:0:-2)",
           "f32[4,?] pad((3,1),(2,4), mode=reflect) roll((-3,7), axis=(0,1))",
           "i64[4,?] pad((4,0),(1,5), mode=wrap) pad((0,0),(2,1), mode=edge)",
           "f16[?,3] pad_to(4, axis=0, value=-inf) pad(to=(11,6), align=center)",
           "c64[1,?] broadcast(2,3,?) repeat(2, axis=2) offset([1,2,3], axis=1) divide(3)",
           "u8[?,16] bitcast(u64) flip(1) bitcast(i16)",
           "c64[3,2] transpose() bitcast(u16)",
           "f32[?,7] divide($s, axis=0) round() clip(-3, $high, axis=1) cast(i8)",
           "u8[4,3] divide(255) normalize(mean=[0.1,0.2,0.3], std=0.3, axis=1) cast(f32)",
           "bf16[3,?,4] scale($s, axis=(2,0)) sum(axis=(0,1))",
           "f16[9,8] unpad((2,3),(1,2), mode=reflect) unpad((1,1),(2,0), mode=wrap)",
           "c128[9,?] unpad((3,2),(0,2), mode=edge)",
       }) {
    const Job job(text, random);
    const std::string function = compiler::write_tensor_function(job.request);
    for (const workbench::FunctionOptions &options : std::vector<workbench::FunctionOptions>{
             {.lowering = "loops"}, {.first_passes = "reaxis-fuse", .lowering = "loops"}, {}})
      EXPECT_TRUE(job.run(function, options) == job.expected())
          << options.first_passes << " " << options.lowering << "\n"
          << function;
  }
}

TEST(Steps, TheAdjointPassAgreesWithTheAdjointOfARequest) {
  Random random(18);
  for (const std::string text : {
           "f32[?,6] slice(-2::-2, 1) pad((1,2), value=3) roll(1, axis=0)",
           "f32[?,6] slice(:, ::2) pad((0,0),(2,1), mode=reflect) repeat(2, axis=0)",
           "f64[?,1] broadcast(2,?,3) pad_to(4, axis=1) divide([2,4,8], axis=2) offset(1)",
           "f32[?,3] pad(to=(8,3), align=center) sum(axis=1)",
       }) {
    const Job backward(text + " adjoint()", random);
    const std::string function = compiler::write_tensor_function(core::parse_request(text));
    EXPECT_TRUE(backward.run(function,
                             {.function = "request_adjoint", .first_passes = "reaxis-adjoint"},
                             {5}) == backward.expected())
        << function;
  }
}

/// `body` takes `%x` to `%y`.
void expect_import(const char *request, const std::string &from, const std::string &to,
                   const std::string &body) {
  Random random(19);
  const Job job(request, random);
  const std::string function = "func.func @f(%x: tensor<" + from + ">) -> tensor<" + to + "> {" +
                               body + " return %y : tensor<" + to + "> }";
  EXPECT_TRUE(job.run(function, {.lowering = "loops"}) == job.expected()) << function;
  EXPECT_TRUE(job.run(function, {}) == job.expected()) << function;
}

TEST(Steps, ImportedOpsKeepTheirMeaning) {
  expect_import("i8[9,?] slice(1:8:3) pad((1,0),(0,2), value=-7)", "9x?xi8", "4x?xi8", R"(
    %c1 = arith.constant 1 : index
    %v = arith.constant -7 : i8
    %n = tensor.dim %x, %c1 : tensor<9x?xi8>
    %0 = tensor.extract_slice %x[1, 0] [3, %n] [3, 1] : tensor<9x?xi8> to tensor<3x?xi8>
    %y = tensor.pad %0 low[1, 0] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %v : i8 }
        : tensor<3x?xi8> to tensor<4x?xi8>)");
  expect_import("f32[3] unslice((2,8), 1, 2:7:2)", "3xf32", "2x8xf32", R"(
    %0 = arith.constant dense<0.0> : tensor<2x8xf32>
    %y = tensor.insert_slice %x into %0[1, 2] [1, 3] [1, 2] : tensor<3xf32> into tensor<2x8xf32>)");
  expect_import("f32[3] reshape(1,3) pad((1,0),(2,3), value=1.5)", "3xf32", "2x8xf32", R"(
    %0 = arith.constant dense<1.5> : tensor<2x8xf32>
    %y = tensor.insert_slice %x into %0[1, 2] [1, 3] [1, 1] : tensor<3xf32> into tensor<2x8xf32>)");
  expect_import("u8[2,3] transpose() reshape(3,1,2) broadcast(3,4,2) cast(f32)", "2x3xi8",
                "3x4x2xf32", R"(
    %0 = tensor.empty() : tensor<3x4x2xf32>
    %y = linalg.generic {indexing_maps = [affine_map<(a, b, c) -> (b, a)>,
                                          affine_map<(a, b, c) -> (a, c, b)>],
                         iterator_types = ["parallel", "parallel", "parallel"]}
        ins(%x : tensor<2x3xi8>) outs(%0 : tensor<3x4x2xf32>) {
      ^bb0(%in: i8, %out: f32):
        %wide = arith.uitofp %in : i8 to f32
        linalg.yield %wide : f32
      } -> tensor<3x4x2xf32>)");
  expect_import("f32[7,3] pad((0,1),(0,0), value=2) reshape(2,4,3) permute(2,0,1)", "7x3xf32",
                "3x2x4xf32", R"(
    %v = arith.constant 2.0 : f32
    %0 = tensor.empty() : tensor<3x2x4xf32>
    %y = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0]
        inner_tiles = [4] into %0 : tensor<7x3xf32> -> tensor<3x2x4xf32>)");
  expect_import("f32[2,3,4] permute(0,2,1) reshape(8,3) slice(:7)", "2x3x4xf32", "7x3xf32", R"(
    %0 = tensor.empty() : tensor<7x3xf32>
    %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %0
        : tensor<2x3x4xf32> -> tensor<7x3xf32>)");
}

} // namespace
} // namespace reaxis::test
