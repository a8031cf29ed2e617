// reaxis replay: run, check and time a file of MLIR or LLVM IR.

#include "runtime/core/support/error.h"
#include "tools/measure/buffers.h"
#include "tools/measure/timing.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/contest.h"
#include "tools/reaxis/files/npy_file.h"
#include "tools/reaxis/files/output_file.h"
#include "tools/reaxis/ir_file.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <sstream>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;
using workbench::TensorView;

constexpr const char *replay_details =
    R"(FILE is what 'explain' prints at an MLIR stage or as LLVM IR, edited at will,
or any function on tensors. It runs in this process, on one thread.
With --request its output is checked against the generic kernel's, and it is timed
beside the planner's kernel. Otherwise the reference lowering serves for both.
To try a schedule, give 'run' or 'bench' the option --schedule.

Examples:
  reaxis replay kernel.mlir --request 'f32[512,512] transpose()'
  reaxis replay model.mlir -i x.npy -o y.npy --time 0
  reaxis replay model.mlir --lowering shuffle --tile 8)";

struct ReplayArguments {
  workbench::FunctionOptions options;
  std::string request, inputs, outputs;
  Direction direction;
  std::vector<int64_t> extents;
  double seconds = 0.5;
  Argument tile_argument;
};

/// A tensor that starts on a cache line.
class Array {
public:
  /// Starts out as ordinary numbers, which differ with `seed`.
  Array(const core::TensorType &type, uint64_t seed) : element_(type.element) {
    const core::Layout layout(type, {});
    shape_.assign(layout.shape().begin(), layout.shape().end());
    size_ = core::byte_range(layout).span_bytes;
    lines_.resize(size_ / sizeof(Line) + 1);
    const uint64_t mask =
        element_.kind == core::ElementType::Kind::boolean ? 0x0101010101010101 : -1;
    uint64_t index = seed << 48;
    for (Line &line : lines_)
      for (uint64_t &word : line.words)
        word = measure::source_word(index++) & mask;
  }

  TensorView view() { return {lines_.data(), shape_}; }
  std::string_view bytes() const { return {reinterpret_cast<const char *>(lines_.data()), size_}; }
  int64_t element_bytes() const { return element_.bytes; }
  std::string header() const { return npy_header(npy_type(element_), shape_); }

private:
  struct alignas(core::cache_line_bytes) Line {
    uint64_t words[core::cache_line_bytes / sizeof(uint64_t)];
  };

  core::ElementType element_;
  std::vector<int64_t> shape_;
  std::vector<Line> lines_;
  size_t size_;
};

/// The files in `list`: none, or one for each of `types`.
std::vector<std::string> paths_for(const std::string &list, std::span<const core::TensorType> types,
                                   std::string_view option) {
  std::vector<std::string> paths;
  std::istringstream stream(list);
  // An only file may have a comma in its name.
  for (std::string path; std::getline(stream, path, types.size() == 1 ? '\0' : ',');)
    paths.push_back(path);
  if (!paths.empty() && paths.size() != types.size())
    fail(Fault::input, option, " names ", paths.size(), " files for ", types.size(), " tensors");
  if (!paths.empty() && types.front().strides_bytes)
    fail(Fault::input, "a .npy file has its own layout; leave the strides out of the request");
  return paths;
}

Array read_array(const std::string &path, core::TensorType type,
                 std::span<const std::string> outputs) {
  measure::InputFile input(path);
  const NpyArray file = read_npy(input, outputs);
  if (file.type.element != npy_type(type.element).element && file.type.element != type.element)
    fail(Fault::type, path, " holds ", to_string(file.type.element), ", not ",
         to_string(type.element));
  if (file.strides_bytes() || file.type.is_big_endian)
    fail(Fault::input, path, " must be little-endian and in C order");
  std::array<int64_t, core::max_rank> extents{};
  core::solve_symbols(type.shape, file.shape, path, extents);

  type.shape.assign(file.shape.begin(), file.shape.end());
  Array array(type, 0);
  std::memcpy(array.view().data, file.data.data(), file.data.size());
  return array;
}

/// The inputs, and then the outputs.
std::vector<Array> make_arrays(const Contest &contest, const std::string &input_list,
                               std::span<const std::string> outputs) {
  const std::vector<std::string> paths = paths_for(input_list, contest.inputs, "--input");
  std::vector<Array> arrays;
  for (const core::TensorType &type : contest.inputs) {
    if (!paths.empty())
      arrays.push_back(read_array(paths[arrays.size()], type, outputs));
    else if (std::ranges::all_of(type.shape, &core::Size::is_constant))
      arrays.emplace_back(type, arrays.size());
    else
      fail(Fault::input, "the shape of ", to_string(type), " is not known; give --input");
  }
  for (const core::TensorType &type : contest.outputs)
    arrays.emplace_back(type, arrays.size());
  return arrays;
}

std::vector<TensorView> views_of(std::vector<Array> &arrays) {
  std::vector<TensorView> views(arrays.size());
  std::ranges::transform(arrays, views.begin(), &Array::view);
  return views;
}

void run_and_check(const Contest &contest, std::vector<Array> &arrays) {
  std::vector<Array> expected = arrays;
  contest.reference(views_of(expected));
  contest.file(views_of(arrays));
  for (size_t index = 0; index < arrays.size(); ++index) {
    const std::string_view bytes = arrays[index].bytes();
    const auto wrong = std::ranges::mismatch(bytes, expected[index].bytes()).in1;
    if (wrong == bytes.end())
      continue;
    if (index < contest.inputs.size())
      fail(Fault::internal, "wrong: input ", index, " was overwritten");
    fail(Fault::internal, "wrong: output ", index - contest.inputs.size(), " differs from that of ",
         contest.reference_name, ", first at element ",
         (wrong - bytes.begin()) / arrays[index].element_bytes());
  }
}

void save(std::span<const Array> arrays, std::span<const std::string> paths) {
  std::vector<std::string> headers(paths.size());
  std::vector<Output> outputs;
  for (size_t index = 0; index < paths.size(); ++index) {
    headers[index] = arrays[index].header();
    outputs.push_back({paths[index], {headers[index], arrays[index].bytes()}});
  }
  write_outputs(outputs);
}

void time(const Contest &contest, std::span<const TensorView> tensors, double budget_seconds,
          std::ostream &report) {
  const measure::Contender contenders[] = {measure::repeating([&] { contest.file(tensors); }),
                                           measure::repeating([&] { contest.rival(tensors); })};
  const std::vector<double> seconds = measure::median_seconds(contenders, {budget_seconds});
  report << "time:  " << duration_text(seconds[0]) << ", " << ratio_text(seconds[1] / seconds[0])
         << " times as fast as " << contest.rival_name << " (" << duration_text(seconds[1])
         << ")\n";
}

void replay(const ReplayArguments &arguments) {
  const std::string text = read_ir_file(arguments.options.file_name);
  if (const std::string &lowering = arguments.options.lowering;
      lowering == "reaxis" || lowering == "loops")
    arguments.tile_argument.warn_unused("with --lowering " + lowering);
  if (arguments.request.empty() && !arguments.direction.is_forward())
    fail(Fault::input, "--inverse and --adjoint need a --request");
  const Contest contest =
      arguments.request.empty()
          ? contest_for_function(text, arguments.options, arguments.extents)
          : contest_for_request(text, arguments.options,
                                arguments.direction.apply(core::parse_request(arguments.request)),
                                arguments.extents);
  const std::vector<std::string> paths = paths_for(arguments.outputs, contest.outputs, "--output");

  std::vector<Array> arrays = make_arrays(contest, arguments.inputs, paths);
  run_and_check(contest, arrays);
  std::ostream &report = std::ranges::any_of(paths, is_standard_output) ? std::cerr : std::cout;
  report << "right: the same bytes as " << contest.reference_name << '\n';
  save(std::span(arrays).subspan(contest.inputs.size()), paths);
  if (arguments.seconds > 0)
    time(contest, views_of(arrays), arguments.seconds, report);
}

} // namespace

void add_replay(Command &program) {
  Command command =
      program.subcommand("replay", "Run, check and time a file of IR", replay_details);
  ReplayArguments &arguments = command.runs(replay);
  arguments.options.file_name.clear();
  command.option("file", "FILE", &arguments.options.file_name, "MLIR or LLVM IR").required();
  command.option("--request", "REQUEST", &arguments.request, "What the file should do");
  arguments.direction.add_to(command);
  command.option("--extents", "A,B", &arguments.extents,
                 "The value of each '?' of the request, or of each index argument");
  command.option("-i,--input", "A.npy,B.npy", &arguments.inputs, "By default, made-up numbers");
  command.option("-o,--output", "A.npy,B.npy", &arguments.outputs, "Written if they are right");
  command.option("--time", "SECONDS", &arguments.seconds, "How long to time it; 0 only checks")
      .within(0, 3600);
  command.option("--function", "NAME", &arguments.options.function, "Which to run, of several");
  command.option("--lowering", "L", &arguments.options.lowering, "Ours, or one of upstream's")
      .one_of({"reaxis", "loops", "elementwise", "shuffle", "shuffle16", "avx2"});
  arguments.tile_argument =
      command.option("--tile", "N", &arguments.options.tile, "The side of a tile for upstream's");
}

} // namespace reaxis::cli
