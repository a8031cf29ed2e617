#include "runtime/api/boundary.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/request/step_check.h"
#include "runtime/plan/tensor.h"

#include <algorithm>

using namespace reaxis;
using namespace reaxis::runtime;

namespace {

std::vector<int64_t> public_shape(const core::Shape &shape) {
  std::vector<int64_t> extents;
  for (const core::Size extent : shape)
    extents.push_back(extent.is_constant() ? extent.factor : REAXIS_DYNAMIC);
  return extents;
}

reaxis_tensor view_of(const core::TensorType &type, const std::vector<int64_t> &shape) {
  return {nullptr, dtype_of(type.element), shape.size(), shape.data(),
          type.strides_bytes ? type.strides_bytes->data() : nullptr};
}

core::Shape sizes_of(const int64_t *shape, size_t rank) {
  core::Shape sizes;
  for (const int64_t extent : required_list(shape, rank, "the shape"))
    sizes.emplace_back(extent == REAXIS_DYNAMIC ? -1 : extent);
  return sizes;
}

template <typename Append>
reaxis_status append_step(reaxis_request *request, const Append &append) {
  return guarded([&] {
    append(required(request, "the request").value);
    request->input_shape = public_shape(request->value.input().shape);
    request->output_shape = public_shape(request->value.output().shape);
  });
}

} // namespace

reaxis_request::reaxis_request(core::Request request)
    : value(std::move(request)), input_shape(public_shape(value.input().shape)),
      output_shape(public_shape(value.output().shape)) {}

reaxis_status reaxis_request_create(const reaxis_tensor *input, reaxis_request **request) {
  return hand_over(request, [&] {
    return new reaxis_request(core::Request(type_of(required(input, "the input"), "input")));
  });
}

reaxis_status reaxis_request_parse(const char *text, const reaxis_tensor *input,
                                   reaxis_request **request) {
  return hand_over(request, [&] {
    const auto type = input ? std::optional(type_of(*input, "input")) : std::nullopt;
    return new reaxis_request(core::parse_request(&required(text, "the text"), type));
  });
}

reaxis_status reaxis_request_copy(const reaxis_request *request, reaxis_request **copy) {
  return hand_over(copy, [&] { return new reaxis_request(required(request, "the request")); });
}

void reaxis_request_destroy(reaxis_request *request) { delete request; }

reaxis_status reaxis_request_append(reaxis_request *request, const char *steps) {
  return append_step(
      request, [&](core::Request &to) { core::parse_steps(&required(steps, "the text"), to); });
}

reaxis_status reaxis_request_permute(reaxis_request *request, const int64_t *axes, size_t count) {
  return append_step(request, [&](core::Request &to) {
    axes ? to.permute(required_list(axes, count, "the list of axes")) : to.transpose();
  });
}

reaxis_status reaxis_request_permute_by(reaxis_request *request, const reaxis_tensor *axes) {
  return append_step(
      request, [&](core::Request &to) { axes ? to.permute(read_axes(*axes)) : to.transpose(); });
}

reaxis_status reaxis_request_transpose(reaxis_request *request, int64_t first_axis,
                                       int64_t second_axis) {
  return append_step(request, [&](core::Request &to) { to.transpose(first_axis, second_axis); });
}

reaxis_status reaxis_request_flip(reaxis_request *request, const int64_t *axes, size_t count) {
  return append_step(
      request, [&](core::Request &to) { to.flip(required_list(axes, count, "the list of axes")); });
}

reaxis_status reaxis_request_reshape(reaxis_request *request, const int64_t *shape, size_t rank) {
  return append_step(request,
                     [&](core::Request &to) { to.append(core::Reshape{sizes_of(shape, rank)}); });
}

reaxis_status reaxis_request_rearrange(reaxis_request *request, const char *pattern,
                                       const char *const *names, const int64_t *extents,
                                       size_t count) {
  return append_step(request, [&](core::Request &to) {
    std::vector<std::pair<std::string, int64_t>> sizes;
    for (const int64_t extent : required_list(extents, count, "the list of extents")) {
      const char *name = (&required(names, "the list of names"))[sizes.size()];
      sizes.emplace_back(&required(name, "a name"), extent);
    }
    to.rearrange(&required(pattern, "the pattern"), sizes);
  });
}

reaxis_status reaxis_request_slice(reaxis_request *request, int64_t axis, int64_t start,
                                   int64_t stop, int64_t step) {
  return append_step(request, [&](core::Request &to) {
    core::Slice slice;
    slice.items.resize(core::checked_axis("slice", axis, to.output().shape.size()));
    slice.items.push_back({.start = start, .stop = stop, .step = step});
    to.append(slice);
  });
}

reaxis_status reaxis_request_pad(reaxis_request *request, const int64_t *before,
                                 const int64_t *after, size_t rank, reaxis_padding padding,
                                 double value) {
  return append_step(request, [&](core::Request &to) {
    core::Pad::Widths widths;
    std::ranges::transform(required_list(before, rank, "the list of widths before"),
                           required_list(after, rank, "the list of widths after"),
                           std::back_inserter(widths),
                           [](int64_t first, int64_t second) { return std::array{first, second}; });
    to.append(core::Pad{
        widths, core::Pad::Mode(checked_choice(padding, REAXIS_PAD_WRAP, "padding")), value});
  });
}

reaxis_status reaxis_request_roll(reaxis_request *request, int64_t shift, int64_t axis) {
  return append_step(request, [&](core::Request &to) { to.append(core::Roll{{shift}, {axis}}); });
}

reaxis_status reaxis_request_broadcast(reaxis_request *request, const int64_t *shape, size_t rank) {
  return append_step(request,
                     [&](core::Request &to) { to.append(core::Broadcast{sizes_of(shape, rank)}); });
}

reaxis_status reaxis_request_repeat(reaxis_request *request, int64_t count, int64_t axis) {
  return append_step(request, [&](core::Request &to) { to.append(core::Repeat{count, axis}); });
}

reaxis_status reaxis_request_bitcast(reaxis_request *request, reaxis_dtype dtype) {
  return append_step(request,
                     [&](core::Request &to) { to.append(core::Bitcast{element_type(dtype)}); });
}

reaxis_status reaxis_request_cast(reaxis_request *request, reaxis_dtype dtype) {
  return append_step(request,
                     [&](core::Request &to) { to.append(core::Cast{element_type(dtype)}); });
}

reaxis_status reaxis_request_scale(reaxis_request *request, reaxis_complex factor) {
  return append_step(
      request, [&](core::Request &to) { to.append(core::Scale{{factor.real, factor.imag}}); });
}

reaxis_status reaxis_request_conjugate(reaxis_request *request) {
  return append_step(request, [](core::Request &to) { to.append(core::Conjugate{}); });
}

reaxis_status reaxis_request_combine(reaxis_request *request, reaxis_operator op,
                                     const double *values, size_t count, const int64_t *axis) {
  return append_step(request, [&](core::Request &to) {
    core::Combine combine{core::Combine::Op(checked_choice(op, REAXIS_OFFSET, "operator"))};
    // Longer ones could not be printed.
    if (count > core::max_request_bytes / 2)
      core::fail(core::Fault::input, "a list of ", count, " values is above the limit of ",
                 core::max_request_bytes / 2, "; give it as an operand");
    if (count > 0)
      combine.values.list.assign(&required(values, "the list of values"), values + count);
    if (axis)
      combine.values.axes = {*axis};
    to.append(combine);
  });
}

reaxis_status reaxis_request_round(reaxis_request *request) {
  return append_step(request, [](core::Request &to) { to.append(core::Round{}); });
}

reaxis_status reaxis_request_clip(reaxis_request *request, double low, double high) {
  return append_step(request, [&](core::Request &to) { to.append(core::Clip{{{low}}, {{high}}}); });
}

reaxis_status reaxis_request_into(reaxis_request *request, const int64_t *strides_bytes,
                                  size_t rank) {
  return append_step(request, [&](core::Request &to) {
    const auto strides = required_list(strides_bytes, rank, "the list of strides");
    to.into({strides.begin(), strides.end()});
  });
}

reaxis_tensor reaxis_request_input(const reaxis_request *request) {
  return request ? view_of(request->value.input(), request->input_shape) : reaxis_tensor{};
}

reaxis_tensor reaxis_request_output(const reaxis_request *request) {
  return request ? view_of(request->value.output(), request->output_shape) : reaxis_tensor{};
}

size_t reaxis_request_dynamic_count(const reaxis_request *request) {
  return request ? request->value.symbol_count() : 0;
}

reaxis_status reaxis_request_operands(const reaxis_request *request,
                                      void (*visit)(void *, const reaxis_operand *),
                                      void *context) {
  return guarded([&] {
    required(visit, "the visitor");
    for (const auto &[name, type] : core::list_operands(required(request, "the request").value)) {
      const std::vector<int64_t> shape = public_shape(type.shape);
      const reaxis_operand operand{name.c_str(), view_of(type, shape)};
      visit(context, &operand);
    }
  });
}

reaxis_status reaxis_request_infer(const reaxis_request *request, const int64_t *input_shape,
                                   size_t input_rank, int64_t *extents, int64_t *output_shape) {
  return guarded([&] {
    const core::Request &value = required(request, "the request").value;
    core::SymbolValues storage;
    const auto solved = core::solve_request(
        value, required_list(input_shape, input_rank, "the shape"), {}, storage);
    const core::Layout output({value.output().element, value.output().shape}, solved);
    if (extents)
      std::ranges::copy(solved.first(value.symbol_count()), extents);
    if (output_shape)
      std::ranges::copy(output.shape(), output_shape);
  });
}

reaxis_status reaxis_request_print(const reaxis_request *request, char **text) {
  return hand_over(text,
                   [&] { return new_text(to_string(required(request, "the request").value)); });
}
