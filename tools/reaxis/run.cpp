// reaxis run: one .npy file in, one out.

#include "benchmarks/measure/check.h"
#include "benchmarks/measure/timing.h"
#include "runtime/core/apply_steps.h"
#include "runtime/core/error.h"
#include "runtime/core/layout.h"
#include "runtime/core/scanner.h"
#include "runtime/os/file.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/npy.h"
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

NpyArray parse_input(std::string_view bytes, const std::string &path) {
  try {
    return parse_npy(bytes);
  } catch (const core::Error &error) {
    fail(error.fault(), path, ": ", error.what());
  }
}

/// Raw bytes may be read as any type of their width, and any type as raw bytes.
bool can_read_as(core::ElementType held, core::ElementType wanted) {
  return held == wanted || (held.bytes == wanted.bytes && (held.is_opaque() || wanted.is_opaque()));
}

/// What the user asked for, reading by the strides of `array`.
core::Request request_for(const RunArguments &arguments, const NpyArray &array) {
  // More likely a shell variable that is not set than a wish for a copy.
  if (core::Scanner(arguments.request, "request").at_end())
    fail(Fault::input, "the request is empty; for a plain copy write 'flip()'");
  if (!arguments.direction.is_forward() && arguments.request.find('[') == std::string::npos)
    fail(Fault::input, "with --inverse or --adjoint the request must start with the type of the "
                       "forward operation's input, such as f32[2,3]");
  const core::TensorType held{array.type.element, {array.shape.begin(), array.shape.end()}};
  const core::Request written = core::parse_request(arguments.request, held);
  if (written.input().strides_bytes || written.output().strides_bytes)
    fail(Fault::input, "a .npy file has its own layout; leave the strides out of the request");

  const core::Request request = arguments.direction.apply(written);
  core::TensorType input = request.input();
  if (!can_read_as(held.element, input.element))
    fail(Fault::type, arguments.input, " holds ", to_string(held), ", but the request reads ",
         to_string(input));
  std::array<int64_t, core::max_rank> extents{};
  core::solve_symbols(input.shape, array.shape, arguments.input, extents);

  input.strides_bytes = array.strides_bytes();
  return core::apply_steps(input, request.steps());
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
  std::string bytes = measure::read_input_file(arguments.input);
  const NpyArray array = parse_input(bytes, arguments.input);
  const core::Request request = request_for(arguments, array);

  // A movement keeps the dtype, whatever it is. Arithmetic needs numbers in this machine's order.
  NpyType output_type = array.type;
  if (!measure::is_pure_movement(request)) {
    output_type = npy_type(request.output().element);
    if (array.type.is_big_endian)
      make_little_endian(std::span(bytes).last(array.data.size()), request.input().element);
  }

  Options options = arguments.kernel.options();
  options.mode = arguments.mode == "block" ? Mode::block : Mode::cache_only;
  options.threads = arguments.threads;
  const measure::Stopwatch stopwatch;
  const Plan plan(to_string(request), options);
  if (arguments.verbose)
    describe(plan, stopwatch.seconds());

  const Request planned = plan.request();
  const std::vector<int64_t> shape = planned.output_shape(array.shape);
  const size_t output_bytes =
      core::byte_range(core::Layout(output_type.element.bytes, shape)).span_bytes;
  const auto output = std::make_unique_for_overwrite<char[]>(output_bytes);
  Tensor src = planned.input();
  src.data = const_cast<char *>(array.data.data());
  src.shape = array.shape.data();
  plan(src, Tensor{output.get(), planned.output().dtype, shape.size(), shape.data(), nullptr});

  os::write_file_atomically(arguments.output,
                            {npy_header(output_type, shape), {output.get(), output_bytes}});
}

} // namespace

void add_run(Command &program) {
  Command command = program.subcommand("run", "Apply a request to a .npy file", details);
  RunArguments &arguments = command.runs(run);
  command.option("request", "REQUEST", &arguments.request, "What to do").required();
  command.option("-i,--input", "IN.npy", &arguments.input, "The array to read").required();
  command.option("-o,--output", "OUT.npy", &arguments.output, "Written whole or not at all")
      .required();
  arguments.direction.add_to(command);
  arguments.kernel.add_to(command);
  command.option("--mode", "M", &arguments.mode, "Whether to compile a kernel that is not cached")
      .one_of({"block", "cache-only"});
  add_threads(command, arguments.threads);
  command.flag("-v,--verbose", arguments.verbose, "Say which kernel runs, and where it came from");
}

} // namespace reaxis::cli
