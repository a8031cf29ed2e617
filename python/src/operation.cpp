#include "python/src/operation.h"

#include "python/src/half_bytes.h"

#include <algorithm>
#include <charconv>
#include <forward_list>
#include <numeric>
#include <set>

namespace reaxis::python {
namespace {

/// Calls `visit` with the place of each `mark` that is outside quotes.
void find_marks(std::string_view text, char mark, const auto &visit) {
  char quote = 0;
  for (size_t place = 0; place < text.size(); ++place) {
    if (quote != 0)
      quote = text[place] == quote ? '\0' : quote;
    else if (text[place] == '\'' || text[place] == '"')
      quote = text[place];
    else if (text[place] == mark)
      visit(place);
  }
}

std::vector<std::string> list_names(const std::string &text) {
  std::set<std::string> names;
  find_marks(text, '$', [&](size_t place) {
    const size_t start = text.find_first_not_of(' ', place + 1);
    names.insert(text.substr(start, text.find_first_of(" \t\r\n,)", start) - start));
  });
  return {names.begin(), names.end()};
}

bool names_type(const std::string &text) { return text.find('[') < text.find('('); }

bool has_gradient(DType dtype) {
  const int kind = REAXIS_DTYPE_KIND(dtype);
  return kind != REAXIS_KIND_OPAQUE && kind != REAXIS_KIND_BOOL && kind != REAXIS_KIND_INT &&
         kind != REAXIS_KIND_UINT;
}

/// The adjoint of a movement is the same for every type, so any other borrows that of f32.
Request read_request(const std::string &text, DType dtype, std::span<const int64_t> shape,
                     bool is_adjoint) {
  const DType numbers = is_adjoint && !has_gradient(dtype) ? REAXIS_F32 : dtype;
  Request request(text, Tensor{nullptr, numbers, shape.size(), shape.data()});
  if (request.input().strides_bytes || request.output().strides_bytes)
    throw Error(REAXIS_ERROR_INPUT,
                "tensors have strides of their own; leave those of the type and 'into' out");
  return is_adjoint ? Request(request.text() + " adjoint()") : request;
}

int64_t count_elements(std::span<const int64_t> shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

/// Dense copies that last for one call.
class Copies {
public:
  Copies(const reaxis_call &call, bool is_on_host) : call_(call), is_on_host_(is_on_host) {}

  Tensor dense(const Tensor &tensor, DType dtype) {
    if (!tensor.strides_bytes && tensor.dtype == dtype)
      return tensor;
    if (!is_on_host_)
      throw Error(REAXIS_ERROR_INPUT, "a tensor on a GPU is not dense, or not of the type needed");
    const int64_t bytes = count_elements({tensor.shape, tensor.rank}) * REAXIS_DTYPE_BYTES(dtype);
    const Tensor copy{memory_.emplace_front(bytes).data(), dtype, tensor.rank, tensor.shape};
    const char *cast = dtype == REAXIS_F32 ? "cast(f32)" : "cast(f64)";
    check(reaxis_apply(&tensor, &copy, tensor.dtype == dtype ? "flip()" : cast, nullptr, &call_));
    return copy;
  }

private:
  reaxis_call call_;
  bool is_on_host_;
  std::forward_list<std::vector<std::byte>> memory_;
};

} // namespace

std::string fill_in(std::string_view text, std::span<const int64_t> values) {
  std::string filled;
  size_t copied = 0;
  find_marks(text, '#', [&](size_t place) {
    filled += text.substr(copied, place - copied);
    if (text.substr(place + 1).starts_with('*')) {
      for (const int64_t &value : values)
        filled += (&value == values.data() ? "" : ",") + std::to_string(value);
      copied = place + 2;
      return;
    }
    size_t number = values.size();
    copied = std::from_chars(&text[place] + 1, text.data() + text.size(), number).ptr - text.data();
    // The parser will name what is left.
    if (number < values.size())
      filled += std::to_string(values[number]);
    else
      copied = place;
  });
  return filled += text.substr(copied);
}

reaxis_options options_for(std::optional<int> gpu_index) {
  return {.size = sizeof(reaxis_options),
          .device = gpu_index ? REAXIS_DEVICE_CUDA : REAXIS_DEVICE_CPU,
          .device_index = gpu_index.value_or(0)};
}

Operation::Operation(const std::string &text, DType dtype, std::span<const int64_t> shape,
                     bool is_adjoint, std::optional<int> gpu_index)
    : request_(read_request(text, dtype, shape, is_adjoint)), options_(options_for(gpu_index)),
      names_(list_names(text)), operands_(request_.operands()) {
  const Tensor input = request_.input(), output = request_.output();
  const bool is_packed = is_half_byte(input.dtype), keeps_type = input.dtype == output.dtype;
  source_dtype_ = is_packed ? REAXIS_U8 : is_adjoint && !keeps_type ? input.dtype : dtype;
  dtype_ = is_half_byte(output.dtype) ? REAXIS_U8 : keeps_type ? dtype : output.dtype;
  if (is_adjoint)
    element_shape_.assign(shape.begin(), shape.end());
  else
    element_shape_ = is_packed ? request_.output_shape() : request_.output_shape(shape);
  shape_ = stored_shape(output.dtype, element_shape_);
  if (names_type(text)) {
    plan_.emplace(request_, Options{.mode = Mode::background,
                                    .device = Device(options_.device),
                                    .device_index = options_.device_index});
    return;
  }
  const std::string printed = request_.text();
  steps_ =
      printed.find('(') == std::string::npos ? "flip()" : printed.substr(printed.find(']') + 1);
}

std::vector<DType> Operation::operand_dtypes() const {
  std::vector<DType> dtypes;
  for (const std::string &name : names_) {
    const auto found = std::ranges::find(operands_, name, &OperandInfo::name);
    dtypes.push_back(found == operands_.end() ? 0 : found->dtype);
  }
  return dtypes;
}

void Operation::run(Tensor source, void *result, std::span<const Tensor> operands,
                    reaxis_call call) const {
  if (operands.size() != names_.size())
    throw Error(REAXIS_ERROR_INPUT, "each $ name of the request needs one operand");
  Copies copies(call, options_.device == REAXIS_DEVICE_CPU);
  std::vector<Operand> named;
  for (const OperandInfo &wanted : operands_) {
    const Tensor &given = operands[std::ranges::find(names_, wanted.name) - names_.begin()];
    named.push_back({wanted.name.c_str(), copies.dense(given, wanted.dtype)});
  }
  call.operands = named.data();
  call.operand_count = named.size();

  const DType written = request_.output().dtype;
  Tensor destination{result, is_half_byte(written) ? written : dtype_, element_shape_.size(),
                     element_shape_.data()};
  if (!plan_)
    return check(reaxis_apply(&source, &destination, steps_.c_str(), &options_, &call));

  source = copies.dense(source, source.dtype);
  const Tensor input = request_.input();
  if (is_half_byte(input.dtype)) {
    const int64_t bytes = count_elements({source.shape, source.rank});
    if (source.dtype != REAXIS_U8 ||
        bytes != stored_shape(input.dtype, {input.shape, input.rank})[0])
      throw Error(REAXIS_ERROR_INPUT, "4-bit elements come as a uint8 tensor of half as many");
    source = {source.data, input.dtype, input.rank, input.shape};
  }
  check(reaxis_plan_run_tensors(plan_->get(), &source, &destination, &call));
}

} // namespace reaxis::python
