// reaxis run: one file in, one out.

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/files/npy_file.h"
#include "tools/reaxis/files/output_file.h"
#include "tools/reaxis/files/safetensors.h"
#include "tools/reaxis/run/repack.h"
#include "tools/reaxis/subcommands.h"

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr const char *run_details =
    R"(The request may leave out its type, which is then the file's. Raw binary needs one.
With --inverse or --adjoint the request, type included, is the forward operation,
and the file has the shape of its output.

A safetensors file takes rules, or a file of them: on each line a tensor's name, with
wildcards, and then a request. A tensor follows the first that matches, or passes through.

Examples:
  reaxis run 'permute(2,0,1)' -i hwc.npy -o chw.npy
  reaxis run 'u8[480,640,3] permute(2,0,1)' --inverse -i chw.npy -o hwc.npy
  reaxis run 'i16[?,2] transpose()' -i stereo.raw -o planar.raw
  reaxis run '*.weight transpose() cast(bf16)' -i model.safetensors -o repacked.safetensors)";

/// Empty if the name does not tell.
std::string format_by_name(const std::string &path) {
  const std::string extension = core::lower_case(std::filesystem::path(path).extension().string());
  return extension == ".npy" || extension == ".safetensors" ? extension.substr(1)
         : extension == ".raw" || extension == ".bin"       ? "raw"
                                                            : "";
}

std::string input_format(const RunArguments &arguments, measure::InputFile &file) {
  if (arguments.input_format != "auto")
    return arguments.input_format;
  const std::string_view start = file.first(safetensors_preamble_bytes);
  if (start.starts_with(npy_magic))
    return "npy";
  const std::string named = format_by_name(arguments.input);
  const bool has_type = starts_with_type(arguments.request);
  if (looks_like_safetensors(start) && named != "npy" && !has_type)
    return "safetensors";
  return !named.empty() ? named : has_type ? "raw" : "npy";
}

std::string output_format(const RunArguments &arguments, const std::string &input) {
  const std::string named = format_by_name(arguments.output);
  const bool is_chosen = arguments.output_format != "auto";
  // Release 0.1 wrote .npy under any name.
  const bool keeps_format = input == "npy" || named.empty() || named == "raw";
  const std::string format = is_chosen ? arguments.output_format : keeps_format ? input : named;
  if (!is_chosen && !named.empty() && named != format)
    warn(arguments.output + " is written in the input's format, " + format +
         (format == "npy" && named == "raw" ? "; for raw binary give --to raw" : ""));
  if ((format == "safetensors") != (input == "safetensors"))
    fail(Fault::input, "cannot write ", format, " from ", input,
         ": only safetensors holds tensors by name");
  return format;
}

/// The file's size gives the value of one `?`.
HeldArray read_raw(const RunArguments &arguments, measure::InputFile &file) {
  if (!starts_with_type(arguments.request))
    fail(Fault::input, file.name(),
         " is not a .npy file; for raw binary, start the request with its type, such as "
         "f32[480,640]");
  const core::Request request = arguments.direction.apply(core::parse_request(arguments.request));
  const core::TensorType type{request.input().element, request.input().shape};
  const core::Size count = core::element_count(type.shape);
  if (std::popcount(count.symbols) > 1)
    fail(Fault::input, "the size of raw binary tells only one '?', and ", to_string(type),
         " has more");
  const std::string_view data = file.mapped(
      count.is_constant() ? core::Layout(type, {}).total_bytes() + size_t{1} : SIZE_MAX);
  core::SymbolValues extents{};
  if (!count.is_constant() && count.factor > 0)
    extents[std::countr_zero(count.symbols)] = std::ssize(data) *
                                               (type.element.is_half_byte() ? 2 : 1) /
                                               type.element.bytes / count.factor;
  const core::Layout layout(type, extents);
  if (layout.total_bytes() != std::ssize(data))
    fail(Fault::input, file.name(), " is not a .npy file, nor raw ", to_string(type),
         ", as it has ",
         file.size() || std::ssize(data) <= layout.total_bytes() || !count.is_constant()
             ? ""
             : "at least ",
         file.size().value_or(data.size()), " bytes and not ",
         count.is_constant() ? "" : "a multiple of ",
         core::Layout({type.element, {count.factor}}, {}).total_bytes());
  return {.name = file.name(),
          .element = type.element,
          .shape = {layout.shape().begin(), layout.shape().end()},
          .data = data};
}

void run(const RunArguments &arguments) {
  // More likely a shell variable that is not set than a wish for a copy.
  if (core::Scanner(arguments.request, "request").at_end())
    fail(Fault::input, "the request is empty; for a plain copy write 'flip()'");
  measure::InputFile file(arguments.input);
  const std::string from = input_format(arguments, file), to = output_format(arguments, from);
  if (from == "safetensors")
    return repack(arguments, file);

  const std::optional<NpyArray> npy =
      from == "npy" ? std::optional(read_npy(file, {&arguments.output, 1})) : std::nullopt;
  OperandFiles operands(arguments.operands, arguments.output);
  const Job job(arguments, arguments.request,
                npy ? HeldArray{file.name(), npy->type.element, npy->shape, npy->strides_bytes(),
                                npy->type.is_big_endian, npy->data, to == "npy"}
                    : read_raw(arguments, file),
                operands);
  operands.check_all_used();

  std::string header;
  if (to == "npy" && job.element().is_half_byte())
    header =
        npy_header(npy_type(core::parse_element_type("u8")), std::vector{int64_t(job.bytes())});
  else if (to == "npy")
    header =
        npy_header(npy && job.keeps_dtype() ? npy->type : npy_type(job.element()), job.shape());
  write_outputs({{arguments.output, header.size() + job.bytes(), [&](Sink &sink) {
                    sink.fill(header.size() + job.bytes(), [&](char *output) {
                      job.run(output + header.copy(output, header.size()));
                    });
                  }}});
}

} // namespace

void add_run(Command &program) {
  Command command =
      program.subcommand("run", "Apply a request to a .npy, safetensors or raw file", run_details);
  RunArguments &arguments = command.runs(run);
  command.option("request", "REQUEST|RULES", &arguments.request, "What to do").required();
  command.option("-i,--input", "IN", &arguments.input, "The file to read; - for standard input")
      .required();
  command
      .option("-o,--output", "OUT", &arguments.output,
              "Written whole or not at all; - for standard output")
      .required();
  command.option("--from", "F", &arguments.input_format, "The input's format")
      .one_of({"auto", "npy", "raw", "safetensors"});
  command.option("--to", "F", &arguments.output_format, "The output's format")
      .one_of({"auto", "npy", "raw", "safetensors"});
  command.option("--operand", "NAME=FILE.npy", &arguments.operands,
                 "The array for $NAME in the request");
  command.flag("--in-place", arguments.in_place,
               "Copy the array to the output, and rearrange it there");
  arguments.direction.add_to(command);
  arguments.kernel.add_to(command);
  arguments.kernel.add_device_to(command);
  command.option("--mode", "M", &arguments.mode, "Whether to compile a kernel that is not cached")
      .one_of({"block", "cache-only"});
  add_threads(command, arguments.threads);
  command.flag("-v,--verbose", arguments.verbose, "Say which kernel runs, and where it came from");
}

} // namespace reaxis::cli
