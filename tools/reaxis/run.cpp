// reaxis run: one .npy file in, one out.

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/measure/check.h"
#include "tools/measure/timing.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/contenders.h"
#include "tools/reaxis/npy_file.h"
#include "tools/reaxis/operand_files.h"
#include "tools/reaxis/output_file.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"

#include <algorithm>
#include <iostream>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr const char *run_details = R"(The request may leave out its type, which is then the file's.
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
  std::vector<std::string> operands;
  bool in_place = false;
  bool verbose = false;
};

/// Raw bytes may be read as any type of their width, and any type as raw bytes.
bool can_read_as(core::ElementType held, core::ElementType wanted) {
  return held == wanted || (held.bytes == wanted.bytes && (held.is_opaque() || wanted.is_opaque()));
}

/// A file has no 4-bit dtype, so any will do that has as many bytes.
void check_packed(const core::TensorType &input, const NpyArray &array,
                  const std::string &file_name) {
  if (!core::element_count(input.shape).is_constant())
    fail(Fault::input, file_name,
         " does not tell the shape of 4-bit elements; give it with no '?'");
  const int64_t bytes = core::Layout(input, {}).total_bytes();
  if (size_t(bytes) != array.data_bytes || array.strides_bytes())
    fail(Fault::input, to_string(input), " takes ", bytes, " bytes in C order, but ", file_name,
         " has ", array.data_bytes, array.strides_bytes() ? " in Fortran order" : "");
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
  const core::TensorType &input = request.input();
  if (array.type.element.bytes == 0 && !input.element.is_opaque())
    fail(Fault::type, file_name, " holds elements of no bytes, but the request reads ",
         to_string(input));
  if (input.element.is_half_byte())
    return check_packed(input, array, file_name), request;
  if (!can_read_as(held.element, input.element))
    fail(Fault::type, file_name, " holds ", to_string(held), ", but the request reads ",
         to_string(input));
  core::SymbolValues extents{};
  core::solve_symbols(input.shape, array.shape, file_name, extents);
  return request.reading(array.strides_bytes());
}

void describe(const Plan &plan, double plan_seconds) {
  constexpr const char *origins[] = {"built in", "compiled now", "from the disk cache",
                                     "from the memory cache"};
  for (const StageInfo &stage : plan.stages())
    std::cerr << to_string(stage.tier) << " kernel, " << origins[int(stage.origin)]
              << (stage.reason.empty() ? "" : ": ") << stage.reason << '\n';
  std::cerr << "planned in " << duration_text(plan_seconds) << '\n';
}

/// Whether a step depends on what the bits of an element mean.
bool reads_numbers(const core::Request &request) {
  return !std::ranges::all_of(request.steps(), [](const core::Step &step) {
    const core::Pad *pad = core::as<core::Pad>(step);
    return is_movement(step) && !core::as<core::Bitcast>(step) &&
           !(pad && (pad->value != 0 || std::signbit(pad->value)));
  });
}

void run(const RunArguments &arguments) {
  measure::InputFile file(arguments.input);
  const NpyArray array = read_npy(file, {&arguments.output, 1});
  const core::Request request = request_for(arguments, array, file.name());
  const core::ElementType element = request.output().element;

  // A movement keeps the dtype, whatever it is. Arithmetic needs numbers in this machine's order.
  NpyType output_type = array.type;
  const std::span<char> data = file.bytes().subspan(array.data_offset_bytes, array.data_bytes);
  if (reads_numbers(request) || element.is_half_byte()) {
    output_type = npy_type(element.is_half_byte() ? core::parse_element_type("u8") : element);
    if (array.type.is_big_endian)
      make_little_endian(data, request.input().element.is_half_byte() ? array.type.element
                                                                      : request.input().element);
  }

  Options options = arguments.kernel.options({{{.request = request}}});
  options.mode = arguments.mode == "block" ? Mode::block : Mode::cache_only;
  options.threads = arguments.threads;
  options.one_buffer = arguments.in_place;
  const OperandFiles operands(arguments.operands, Request(to_string(request)), arguments.output);
  const measure::Stopwatch stopwatch;
  const Plan plan(to_string(request), options);
  if (arguments.verbose)
    describe(plan, stopwatch.seconds());
  warn_if_not_followed(options, plan.stages());

  const Request planned = plan.request();
  Tensor src = planned.input();
  src.data = data.data();
  if (!request.input().element.is_half_byte())
    src.shape = array.shape.data();
  const std::vector<int64_t> shape = planned.output_shape(std::span(src.shape, src.rank));
  const int64_t output_bytes =
      core::Layout({element, {shape.begin(), shape.end()}}, {}).total_bytes();
  const std::string header =
      npy_header(output_type, element.is_half_byte() ? std::vector{output_bytes} : shape);
  if (output_type.element.bytes == 0)
    return write_outputs({{arguments.output, {header}}});

  const auto own = std::make_unique_for_overwrite<char[]>(arguments.in_place ? 0 : output_bytes);
  char *output = arguments.in_place ? data.data() : own.get();
  Tensor dst{output, planned.output().dtype, shape.size(), shape.data(), nullptr};
  if (const cuda::Device *gpu = arguments.kernel.gpu()) {
    const cuda::DeviceBuffer from(*gpu, std::as_bytes(data)), to(*gpu, output_bytes);
    const DeviceOperands on_device(*gpu, operands.operands());
    src.data = from.data();
    dst.data = to.data();
    plan(src, dst, {.operands = on_device.operands});
    to.download(std::as_writable_bytes(std::span(output, output_bytes)));
  } else {
    plan(src, dst, {.operands = operands.operands()});
  }
  write_outputs({{arguments.output, {header, {output, size_t(output_bytes)}}}});
}

} // namespace

void add_run(Command &program) {
  Command command = program.subcommand("run", "Apply a request to a .npy file", run_details);
  RunArguments &arguments = command.runs(run);
  command.option("request", "REQUEST", &arguments.request, "What to do").required();
  command
      .option("-i,--input", "IN.npy", &arguments.input, "The array to read; - for standard input")
      .required();
  command
      .option("-o,--output", "OUT.npy", &arguments.output,
              "Written whole or not at all; - for standard output")
      .required();
  command.option("--operand", "NAME=FILE.npy", &arguments.operands,
                 "The array for $NAME in the request");
  command.flag("--in-place", arguments.in_place, "Keep only one copy of the array in memory");
  arguments.direction.add_to(command);
  arguments.kernel.add_to(command);
  arguments.kernel.add_device_to(command);
  command.option("--mode", "M", &arguments.mode, "Whether to compile a kernel that is not cached")
      .one_of({"block", "cache-only"});
  add_threads(command, arguments.threads);
  command.flag("-v,--verbose", arguments.verbose, "Say which kernel runs, and where it came from");
}

} // namespace reaxis::cli
