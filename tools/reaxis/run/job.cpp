#include "tools/reaxis/run/job.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/bench/contenders.h"
#include "tools/reaxis/files/npy_file.h"
#include "tools/reaxis/report.h"

#include <algorithm>
#include <iostream>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

/// Raw bytes may be read as any type of their width, and any type as raw bytes.
bool can_read_as(core::ElementType held, core::ElementType wanted) {
  return held == wanted || (held.bytes == wanted.bytes && !held.is_half_byte() &&
                            (held.is_opaque() || wanted.is_opaque()));
}

/// Files seldom have a 4-bit dtype, so any will do that has as many bytes.
void check_packed(const core::TensorType &input, const HeldArray &array) {
  if (!core::element_count(input.shape).is_constant())
    fail(Fault::input, array.name,
         " does not tell the shape of 4-bit elements; give it with no '?'");
  const int64_t bytes = core::Layout(input, {}).total_bytes();
  if (size_t(bytes) != array.data.size() || array.strides_bytes)
    fail(Fault::input, to_string(input), " takes ", bytes, " bytes in C order, but ", array.name,
         " has ", array.data.size(), array.strides_bytes ? " in Fortran order" : "");
}

/// What the user asked for, reading by the strides of `array`.
core::Request request_for(const std::string &text, const Direction &direction,
                          const HeldArray &array) {
  if (!direction.is_forward() && text.find('[') == std::string::npos)
    fail(Fault::input, "with --inverse or --adjoint the request must start with the type of the "
                       "forward operation's input, such as f32[2,3]");
  core::TensorType held{array.element, {array.shape.begin(), array.shape.end()}};
  // Elements of no bytes have only a shape to change, which is the same for any width.
  held.element.bytes = std::max<int64_t>(held.element.bytes, 1);
  const core::Request written = core::parse_request(text, held);
  if (written.input().strides_bytes || written.output().strides_bytes)
    fail(Fault::input, "a file has its own layout; leave the strides out of the request");

  const core::Request request = direction.apply(written);
  const core::TensorType &input = request.input();
  if (array.element.bytes == 0 && !input.element.is_opaque())
    fail(Fault::type, array.name, " holds elements of no bytes, but the request reads ",
         to_string(input));
  if (input.element.is_half_byte() && !held.element.is_half_byte())
    return check_packed(input, array), request;
  if (!can_read_as(held.element, input.element))
    fail(Fault::type, array.name, " holds ", to_string(held), ", but the request reads ",
         to_string(input));
  core::SymbolValues extents{};
  core::solve_symbols(input.shape, array.shape, array.name, extents);
  return array.strides_bytes ? request.reading(array.strides_bytes) : request;
}

/// Whether a step depends on what the bits of an element mean.
bool reads_numbers(const core::Request &request) {
  return !std::ranges::all_of(request.steps(), [](const core::Step &step) {
    const core::Pad *pad = core::as<core::Pad>(step);
    return is_movement(step) && !core::as<core::Bitcast>(step) &&
           !(pad && (pad->value != 0 || std::signbit(pad->value)));
  });
}

void check_operands(const core::Request &request, std::span<const int64_t> input_shape,
                    std::span<const Operand> given) {
  core::SymbolValues storage{};
  const std::span<const int64_t> extents =
      solve_request(request, input_shape, std::nullopt, storage);
  for (const auto &[name, type] : list_operands(request)) {
    const Tensor &tensor =
        std::ranges::find_if(given, [&](const Operand &each) { return each.name == name; })->tensor;
    const core::Layout wanted(type, extents);
    if (const std::span shape(tensor.shape, tensor.rank);
        !std::ranges::equal(shape, wanted.shape()))
      fail(Fault::input, "the operand $", name, " has shape [", core::join(shape),
           "], but the request needs [", core::join(wanted.shape()), "]");
  }
}

Plan make_plan(const RunArguments &arguments, const core::Request &request) {
  if (arguments.in_place && request.input().strides_bytes)
    fail(Fault::input, "--in-place needs an array in C order, and this one is in Fortran's");
  Options options = arguments.kernel.options({{{.request = request}}});
  options.mode = arguments.mode == "block" ? Mode::block : Mode::cache_only;
  options.threads = arguments.threads;
  options.one_buffer = arguments.in_place;
  const measure::Stopwatch stopwatch;
  const Plan plan(to_string(request), options);
  if (arguments.verbose) {
    constexpr const char *origins[] = {"built in", "compiled now", "from the disk cache",
                                       "from the memory cache"};
    for (const StageInfo &stage : plan.stages())
      std::cerr << to_string(stage.tier) << " kernel, " << origins[int(stage.origin)]
                << (stage.reason.empty() ? "" : ": ") << stage.reason << '\n';
    std::cerr << "planned in " << duration_text(stopwatch.seconds()) << '\n';
  }
  warn_if_not_followed(options, plan.stages());
  return plan;
}

} // namespace

bool starts_with_type(std::string_view text) {
  try {
    core::Scanner scanner(text, "request");
    core::parse_element_type(scanner.word("a type", "."));
    return scanner.peek() == '[';
  } catch (const core::Error &) {
    return false;
  }
}

Job::Job(const RunArguments &arguments, const std::string &request, HeldArray array,
         OperandFiles &operands)
    : Job(arguments, request_for(request, arguments.direction, array), std::move(array), operands) {
}

Job::Job(const RunArguments &arguments, const core::Request &request, HeldArray &&array,
         OperandFiles &operands)
    : arguments_(arguments), array_(std::move(array)),
      operands_(operands.for_request(Request(to_string(request)))),
      plan_(make_plan(arguments, request)), input_element_(request.input().element),
      element_(request.output().element), input_shape_(array_.shape) {
  keeps_dtype_ = !reads_numbers(request) && !element_.is_half_byte();
  if (input_element_.is_half_byte() && !array_.element.is_half_byte()) {
    input_shape_.resize(request.input().shape.size());
    std::ranges::transform(request.input().shape, input_shape_.begin(), &core::Size::factor);
  }
  check_operands(request, input_shape_, operands_);
  shape_ = plan_.request().output_shape(input_shape_);
  bytes_ = array_.element.bytes == 0
               ? 0
               : core::Layout({element_, {shape_.begin(), shape_.end()}}, {}).total_bytes();
}

void Job::run(char *output) const {
  if (array_.element.bytes == 0)
    return;
  std::string_view data = array_.data;
  std::string turned;
  if (array_.is_big_endian && !(keeps_dtype_ && array_.keeps_byte_order)) {
    make_little_endian(turned = data, array_.element);
    data = turned;
  }
  if (arguments_.in_place)
    data = {output, data.copy(output, bytes_)};

  const Request request = plan_.request();
  Tensor src = request.input();
  src.data = const_cast<char *>(data.data());
  src.shape = input_shape_.data();
  Tensor dst{output, request.output().dtype, shape_.size(), shape_.data(), nullptr};
  const cuda::Device *gpu = arguments_.kernel.gpu();
  if (!gpu)
    return plan_(src, dst, {.operands = operands_});
  const cuda::DeviceBuffer from(*gpu, std::as_bytes(std::span(data))), to(*gpu, bytes_);
  const DeviceOperands on_device(*gpu, operands_);
  src.data = from.data();
  dst.data = to.data();
  plan_(src, dst, {.operands = on_device.operands});
  to.download(std::as_writable_bytes(std::span(output, bytes_)));
}

} // namespace reaxis::cli
