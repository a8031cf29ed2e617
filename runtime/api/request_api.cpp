#include "runtime/api/boundary.h"
#include "runtime/plan/tensor.h"

#include <algorithm>
#include <bit>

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

template <typename Append>
reaxis_status append_step(reaxis_request *request, const Append &append) {
  return guarded([&] {
    append(required(request, "the request").value);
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
  return append_step(request, [&](core::Request &to) {
    core::Shape sizes;
    for (const int64_t extent : required_list(shape, rank, "the shape"))
      sizes.emplace_back(extent == REAXIS_DYNAMIC ? -1 : extent);
    to.append(core::Reshape{sizes});
  });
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

reaxis_status reaxis_request_infer(const reaxis_request *request, const int64_t *input_shape,
                                   size_t input_rank, int64_t *extents, int64_t *output_shape) {
  return guarded([&] {
    const core::Request &value = required(request, "the request").value;
    std::array<int64_t, core::max_rank> storage;
    const std::span<int64_t> solved(storage.data(), value.symbol_count());
    const uint64_t known = core::solve_symbols(
        value.input().shape, required_list(input_shape, input_rank, "the shape"), "input", solved);
    if (size_t(std::popcount(known)) != solved.size())
      core::fail(core::Fault::input, "the shape of the input does not tell the extent ?",
                 std::countr_one(known), " of ", to_string(value.input()));
    const core::Layout output(value.output(), solved);
    if (extents)
      std::ranges::copy(solved, extents);
    if (output_shape)
      std::ranges::copy(output.shape(), output_shape);
  });
}

reaxis_status reaxis_request_print(const reaxis_request *request, char **text) {
  return hand_over(text,
                   [&] { return new_text(to_string(required(request, "the request").value)); });
}
