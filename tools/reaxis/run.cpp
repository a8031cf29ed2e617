// reaxis run: one .npy file in, one out.

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/check.h"
#include "tools/measure/timing.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/npy_file.h"
#include "tools/reaxis/output_file.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"

#include <algorithm>
#include <iostream>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr const char *details = R"(The request may leave out its type, which is then the file's.
With --inverse or --adjoint the request, type included, is the forward operation,
and the file has the shape of its output.

Examples:
  reaxis run 'permute(2,0,1)' -i hwc.npy -o chw.npy
  reaxis run 'u8[480,640,3] permute(2,0,1)' --inverse -i chw.npy -o hwc.npy)";

struct RunArguments {
  std::string request, input, output;
  Direction direction;
  KernelChoice kernel;
  std::string mode = "block";
  int64_t threads = 0;
  bool verbose = false;
};

/// Raw bytes may be read as any type of their width, and any type as raw bytes.
bool can_read_as(core::ElementType held, core::ElementType wanted) {
  return held == wanted || (held.bytes == wanted.bytes && (held.is_opaque() || wanted.is_opaque()));
}

/// What the user asked for, reading by the strides of `array`.
core::Request request_for(const RunArguments &arguments, const NpyArray &array,
                          const std::string &file_name) {
  // More likely a shell variable that is not set than a wish for a copy.
  if (core::Scanner(arguments.request, "request").at_end())
    fail(Fault::input, "the request is empty; for a plain copy write 'flip()'");
  if (!arguments.direction.is_forward() && arguments.request.find('[') == std::string::npos)
    fail(Fault::input, "with --inverse or --adjoint the request must start with the type of the "
                       "forward operation's input, such as f32[2,3]");
  core::TensorType held{array.type.element, {array.shape.begin(), array.shape.end()}};
  // Elements of no bytes have only a shape to change, which is the same for any width.
  held.element.bytes = std::max<int64_t>(held.element.bytes, 1);
  const core::Request written = core::parse_request(arguments.request, held);
  if (written.input().strides_bytes || written.output().strides_bytes)
    fail(Fault::input, "a .npy file has its own layout; leave the strides out of the request");

  const core::Request request = arguments.direction.apply(written);
  core::TensorType input = request.input();
  if (array.type.element.bytes == 0 && !input.element.is_opaque())
    fail(Fault::type, file_name, " holds elements of no bytes, but the request reads ",
         to_string(input));
  if (!can_read_as(held.element, input.element))
    fail(Fault::type, file_name, " holds ", to_string(held), ", but the request reads ",
         to_string(input));
  std::array<int64_t, core::max_rank> extents{};
  core::solve_symbols(input.shape, array.shape, file_name, extents);

  input.strides_bytes = array.strides_bytes();
  return core::Request(input, request.steps());
}

void make_little_endian(std::span<char> data, core::ElementType element) {
  const int64_t number_bytes = element.is_complex() ? element.bytes / 2 : element.bytes;
  for (auto number = data.begin(); number != data.end(); number += number_bytes)
    std::reverse(number, number + number_bytes);
}

void describe(const Plan &plan, double plan_seconds) {
  constexpr const char *origins[] = {"built in", "compiled now", "from the disk cache",
                                     "from the memory cache"};
  for (const StageInfo &stage : plan.stages())
    std::cerr << to_string(stage.tier) << " kernel, " << origins[int(stage.origin)]
              << (stage.reason.empty() ? "" : ": ") << stage.reason << '\n';
  std::cerr << "planned in " << duration_text(plan_seconds) << '\n';
}

void run(const RunArguments &arguments) {
  measure::InputFile file(arguments.input);
  const NpyArray array = read_npy(file, {&arguments.output, 1});
  const core::Request request = request_for(arguments, array, file.name());

  // A movement keeps the dtype, whatever it is. Arithmetic needs numbers in this machine's order.
  NpyType output_type = array.type;
  if (request.has_arithmetic()) {
    output_type = npy_type(request.output().element);
    if (array.type.is_big_endian)
      make_little_endian(file.bytes().subspan(array.data_offset_bytes, array.data_bytes),
                         request.input().element);
  }

  Options options = arguments.kernel.options({{{.request = request}}});
  options.mode = arguments.mode == "block" ? Mode::block : Mode::cache_only;
  options.threads = arguments.threads;
  const measure::Stopwatch stopwatch;
  const Plan plan(to_string(request), options);
  if (arguments.verbose)
    describe(plan, stopwatch.seconds());
  warn_if_not_followed(options, plan.stages());

  const Request planned = plan.request();
  const std::vector<int64_t> shape = planned.output_shape(array.shape);
  const std::string header = npy_header(output_type, shape);
  if (output_type.element.bytes == 0)
    return write_outputs({{arguments.output, {header}}});

  const size_t output_bytes =
      core::byte_range(core::Layout(output_type.element.bytes, shape)).span_bytes;
  const auto output = std::make_unique_for_overwrite<char[]>(output_bytes);
  Tensor src = planned.input();
  src.data = const_cast<char *>(array.data.data());
  src.shape = array.shape.data();
  plan(src, Tensor{output.get(), planned.output().dtype, shape.size(), shape.data(), nullptr});
  write_outputs({{arguments.output, {header, {output.get(), output_bytes}}}});
}

} // namespace

void add_run(Command &program) {
  Command command = program.subcommand("run", "Apply a request to a .npy file", details);
  RunArguments &arguments = command.runs(run);
  command.option("request", "REQUEST", &arguments.request, "What to do").required();
  command
      .option("-i,--input", "IN.npy", &arguments.input, "The array to read; - for standard input")
      .required();
  command
      .option("-o,--output", "OUT.npy", &arguments.output,
              "Written whole or not at all; - for standard output")
      .required();
  arguments.direction.add_to(command);
  arguments.kernel.add_to(command);
  command.option("--mode", "M", &arguments.mode, "Whether to compile a kernel that is not cached")
      .one_of({"block", "cache-only"});
  add_threads(command, arguments.threads);
  command.flag("-v,--verbose", arguments.verbose, "Say which kernel runs, and where it came from");
}

} // namespace reaxis::cli
