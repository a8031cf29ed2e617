#include "python/src/plan.h"

#include "python/src/array.h"
#include "python/src/compiling.h"
#include "python/src/gil.h"
#include "python/src/operands.h"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace reaxis::python {
namespace {

using namespace nb::literals;
using Complex = std::complex<double>;
using Shape = std::vector<int64_t>;

/// Below this, handing the GIL over and getting it back would take longer than the kernel.
constexpr int64_t min_bytes_to_release_gil = 4096;

constexpr std::array<std::string_view, 4> backend_names = {"auto", "mlir", "halide", "generic"};
constexpr std::array<std::string_view, 3> mode_names = {"block", "background", "cache-only"};

int index_of(std::span<const std::string_view> names, const std::string &name, const char *what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end())
    return int(found - names.begin());
  std::string message = "unknown " + std::string(what) + " '" + name + "' (valid:";
  for (const std::string_view valid : names)
    message.append(" ").append(valid);
  throw nb::value_error((message + ")").c_str());
}

/// The index of the GPU that `name` stands for, as in PyTorch.
std::optional<int> parse_device(const std::string &name) {
  if (name == "cpu" || name == "cuda")
    return name == "cpu" ? std::nullopt : std::optional(0);
  int index = -1;
  const char *end = name.data() + name.size();
  if (!name.starts_with("cuda:") || std::from_chars(name.data() + 5, end, index).ptr != end ||
      index < 0)
    throw nb::value_error(("unknown device '" + name + "' (valid: cpu cuda cuda:N)").c_str());
  return index;
}

std::span<const int64_t> shape_of(const Tensor &type) { return {type.shape, type.rank}; }

bool has_call_stride(const Tensor &type) {
  return type.strides_bytes &&
         std::count(type.strides_bytes, type.strides_bytes + type.rank, dynamic) > 0;
}

class ArrayPlan {
public:
  /// Makes the same inverse or adjoint for a source with other strides.
  using Restride = std::function<Plan(const Layouts &, const Options &)>;

  ArrayPlan(Plan plan, Options options, nb::tuple recipe, Restride restride = {})
      : plan_(std::move(plan)), forms_(std::make_shared<PlanForms>(plan_, options)),
        options_(std::move(options)), recipe_(std::move(recipe)), restride_(std::move(restride)),
        request_(plan_.request()), text_(request_.text()), input_(request_.input()),
        output_(request_.output()), is_static_(request_.dynamic_count() == 0),
        computes_(reads_numbers(text_)), operands_(request_.operands()),
        input_dtype_(numpy_dtype(input_.dtype)), output_dtype_(numpy_dtype(output_.dtype)) {
    options_.schedule.clear();
    options_.tuning_seconds = 0;
  }

  nb::object call(nb::handle x, nb::handle out, Complex alpha, std::optional<Complex> given_beta,
                  nb::handle given_operands, const std::optional<Shape> &given_shape,
                  std::optional<int64_t> stream) {
    const Array src = view_input(x, stream);
    if (options_.one_buffer)
      return call_in_place(src, x, out, alpha == 1.0 && given_beta.value_or(0) == 0.0);
    const Complex beta = given_beta.value_or(options_.accumulate ? 1 : 0);
    const nb::handle dtype = result_dtype(src, alpha != 1.0 || beta != 0.0);
    const std::span<const int64_t> shape = input_shape(src, given_shape);
    const Array dst = out.is_none() ? allocate(src, shape, dtype, beta) : src.output(out, dtype);

    const bool is_prepared_form = alpha == 1.0 && !given_beta && given_operands.is_none();
    if (is_prepared_form && options_.device == Device::cpu && is_small_and_dense(src, dst)) {
      run_on_separate_memory(src, dst, [&](const Array &from) {
        return reaxis_plan_run(plan_.get(), from.data(), dst.data(), nullptr);
      });
    } else {
      const std::shared_ptr<PlanForms> forms = forms_for(src);
      forms->prepare(alpha, beta);
      const Plan &plan = forms->plan();
      const reaxis_complex factors[] = {{alpha.real(), alpha.imag()}, {beta.real(), beta.imag()}};
      reaxis_call call{
          .size = sizeof call, .alpha = &factors[0], .beta = &factors[1], .stream = src.stream()};
      // A gradient may be given all the operands of its forward call.
      const Operands operands(operands_, given_operands, src, /*takes_spare=*/bool(restride_));
      operands.add_to(call);
      const Shape packed = is_half_byte(output_.dtype) ? request_.output_shape(shape) : Shape();
      run_on_separate_memory(src, dst, [&](const Array &from) {
        const Tensor source = from.tensor(input_.dtype, shape),
                     destination = dst.tensor(output_.dtype, packed);
        return without_gil(
            [&] { return reaxis_plan_run_tensors(plan.get(), &source, &destination, &call); });
      });
    }
    return out.is_none() ? dst.object() : nb::borrow(out);
  }

  ArrayPlan inverse() const { return reversed(&Plan::inverse, false, method_call("inverse")); }
  ArrayPlan adjoint(bool accumulate) const {
    return reversed(&Plan::adjoint, accumulate, method_call("adjoint", accumulate));
  }

  /// A function and its arguments, with which `pickle` and `copy` make this plan again.
  nb::tuple recipe() const { return recipe_; }

  void wait() const {
    run_interruptibly([plan = plan_](const std::stop_token &) { plan.wait(); });
  }
  std::string tier() const { return std::string(backend_names[size_t(plan_.tier())]); }
  /// Whether a plain call neither reads its destination nor changes its source.
  bool writes_anew() const { return !options_.accumulate && !options_.one_buffer; }
  const std::string &request() const { return text_; }

  /// The stages' texts that are not empty, a line each.
  std::string lines(std::string StageInfo::*text) const {
    std::string joined;
    for (const StageInfo &stage : plan_.stages())
      if (!(stage.*text).empty())
        joined += (joined.empty() ? "" : "\n") + stage.*text;
    return joined;
  }

private:
  /// Whether a step depends on what the bits mean. In printed text, no name of the user's is
  /// followed by a bracket or an equals sign.
  static bool reads_numbers(const std::string &text) {
    constexpr std::array marks{"cast(",  "scale(", "conj(", "divide(", "offset(", "normalize(",
                               "round(", "clip(",  "sum(",  "unpad(",  "value=",  "adjoint("};
    return std::ranges::any_of(marks,
                               [&](const char *mark) { return text.find(mark) != text.npos; });
  }

  Array view_input(nb::handle x, std::optional<int64_t> stream) const {
    if (options_.device == Device::cuda)
      return Array::input_on_gpu(x, options_.device_index, nb::cast(stream));
    Array src = Array::input(x);
    if (src.gpu_index() || stream)
      throw nb::value_error(
          "the plan runs on the CPU; for a GPU's tensor or a stream, make it with device='cuda'");
    return src;
  }

  nb::object call_in_place(const Array &src, nb::handle x, nb::handle out, bool only_moves) const {
    if (!out.is_none() || !only_moves)
      throw nb::value_error("a plan that works in place takes no out=, alpha= or beta=");
    const nb::object dtype = nb::borrow(result_dtype(src, false));
    const Array array = src.output(x, dtype, "the array");
    if (!array.is_row_major())
      throw nb::value_error("a plan that works in place needs a C-contiguous array");
    const Shape shape = request_.output_shape(array.shape());
    // Before any byte moves, since it may fail.
    nb::object result = view_memory(array.object(), array.data(), dtype, shape, nullptr);
    const Tensor source = array.tensor(input_.dtype);
    const Tensor destination{array.data(), output_.dtype, shape.size(), shape.data(), nullptr};
    check(without_gil(
        [&] { return reaxis_plan_run_tensors(plan_.get(), &source, &destination, nullptr); }));
    return result;
  }

  /// A movement takes any dtype of its width, and keeps it. Arithmetic has to know the numbers.
  nb::handle result_dtype(const Array &src, bool has_factors) const {
    if (is_half_byte(input_.dtype))
      return output_dtype_;
    if (computes_ || has_factors) {
      if (!same_dtype(src.dtype(), input_dtype_))
        nb::raise_type_error("the plan computes with dtype %s, but the array has dtype %s",
                             name_of(input_dtype_).c_str(), name_of(src.dtype()).c_str());
      return output_dtype_;
    }
    if (src.element_bytes() != REAXIS_DTYPE_BYTES(input_.dtype))
      nb::raise_type_error("the plan moves elements of %ld bytes, but those of dtype %s have %ld",
                           REAXIS_DTYPE_BYTES(input_.dtype), name_of(src.dtype()).c_str(),
                           src.element_bytes());
    return src.dtype();
  }

  std::span<const int64_t> input_shape(const Array &src, const std::optional<Shape> &given) const {
    if (!is_half_byte(input_.dtype)) {
      if (given && !std::ranges::equal(*given, src.shape()))
        throw nb::value_error("shape= is for 4-bit elements, and differs from that of this array");
      return src.shape();
    }
    if (!given && std::ranges::count(shape_of(input_), dynamic) > 0)
      throw nb::value_error("bytes do not tell the shape of 4-bit elements, so a '?' needs shape=");
    return given ? *given : shape_of(input_);
  }

  Array allocate(const Array &src, std::span<const int64_t> shape, nb::handle dtype,
                 Complex beta) const {
    if (beta != 0.0)
      throw nb::value_error("a call whose beta is not 0 adds to out=, so it needs one");
    // Strides that the call gives are those of the new array.
    if (output_.strides_bytes && !has_call_stride(output_))
      throw nb::value_error("a request that ends in 'into' needs an out= with those strides");
    if (is_static_ && !is_half_byte(output_.dtype) && std::ranges::equal(shape, shape_of(input_)))
      return src.allocate(dtype, shape_of(output_));
    return src.allocate(dtype, stored_shape(output_.dtype, request_.output_shape(shape)));
  }

  bool is_small_and_dense(const Array &src, const Array &dst) const {
    if (!is_static_ || !operands_.empty() || is_half_byte(input_.dtype) ||
        is_half_byte(output_.dtype) || input_.strides_bytes || output_.strides_bytes ||
        !src.is_row_major() || !dst.is_row_major() ||
        !std::ranges::equal(src.shape(), shape_of(input_)) ||
        !std::ranges::equal(dst.shape(), shape_of(output_)))
      return false;
    int64_t bytes = src.element_bytes();
    for (const int64_t extent : src.shape())
      bytes *= extent;
    int64_t written = dst.element_bytes();
    for (const int64_t extent : dst.shape())
      written *= extent;
    return std::max(bytes, written) < min_bytes_to_release_gil;
  }

  /// A gradient arrives with whatever strides its producer chose, and mostly the same ones again.
  std::shared_ptr<PlanForms> forms_for(const Array &src) {
    if (!restride_ || is_half_byte(input_.dtype) || src.shape().size() != input_.rank ||
        (src.is_row_major() && !input_.strides_bytes))
      return forms_;
    if (restrided_ && std::ranges::equal(src.strides_bytes(), restrided_->strides_bytes))
      return restrided_->forms;
    const std::vector strides_bytes(src.strides_bytes().begin(), src.strides_bytes().end());
    const Plan plan = make_plan(
        options_, std::bind_front(restride_, Layouts{.src_strides_bytes = strides_bytes}));
    restrided_ = {strides_bytes, std::make_shared<PlanForms>(plan, options_)};
    return restrided_->forms;
  }

  nb::tuple method_call(const auto &...name_and_arguments) const {
    const nb::object caller = nb::module_::import_("operator").attr("methodcaller");
    return nb::make_tuple(caller(name_and_arguments...), nb::make_tuple(nb::find(this)));
  }

  ArrayPlan reversed(decltype(&Plan::inverse) reverse, bool accumulate, nb::tuple recipe) const {
    Options options = options_;
    options.accumulate = accumulate;
    const Restride make = [forward = plan_, reverse](const Layouts &layouts, const Options &given) {
      return (forward.*reverse)(given, layouts);
    };
    return {make_plan(options, std::bind_front(make, Layouts{})), options, std::move(recipe), make};
  }

  struct Restrided {
    std::vector<int64_t> strides_bytes;
    std::shared_ptr<PlanForms> forms;
  };

  Plan plan_;
  std::shared_ptr<PlanForms> forms_;
  Options options_;
  nb::tuple recipe_;
  Restride restride_;
  std::optional<Restrided> restrided_; ///< Guarded by the GIL.
  Request request_;
  std::string text_;
  Tensor input_, output_; ///< Their arrays are in `request_`'s handle, which a move keeps.
  bool is_static_;
  bool computes_;
  std::vector<OperandInfo> operands_;
  nb::object input_dtype_, output_dtype_;
};

void construct(ArrayPlan *self, const std::string &request, const std::string &backend,
               const std::string &mode, std::optional<int> threads, bool accumulate,
               const std::optional<std::string> &schedule, double tuning_seconds, bool in_place,
               nb::handle device_object) {
  const std::string device = nb::str(device_object).c_str();
  const std::optional<int> gpu_index = parse_device(device);
  if (threads && *threads < 1)
    throw nb::value_error("threads must be at least 1, or None for the default");
  const Options options{.backend = Backend(index_of(backend_names, backend, "backend")),
                        .mode = Mode(int(Mode::block) + index_of(mode_names, mode, "mode")),
                        .threads = threads.value_or(0),
                        .accumulate = accumulate,
                        .schedule = whole(schedule.value_or("")),
                        .tuning_seconds = tuning_seconds,
                        .one_buffer = in_place,
                        .device = gpu_index ? Device::cuda : Device::cpu,
                        .device_index = gpu_index.value_or(0)};
  const auto parsed = std::make_shared<const Request>(whole(request));
  // A copy does not search again, as it finds the tuning record.
  const nb::object remake =
      nb::module_::import_("functools")
          .attr("partial")(nb::type<ArrayPlan>(), "backend"_a = backend, "mode"_a = mode,
                           "threads"_a = threads, "accumulate"_a = accumulate,
                           "schedule"_a = schedule, "in_place"_a = in_place, "device"_a = device);
  new (self)
      ArrayPlan(make_plan(options, [parsed](const Options &given) { return Plan(*parsed, given); }),
                options, nb::make_tuple(remake, nb::make_tuple(request)));
}

PyObject *get_request(PyObject *self, void *) {
  if (!nb::inst_ready(self))
    return PyErr_Format(PyExc_TypeError, "the plan is not initialised");
  return PyUnicode_FromString(nb::inst_ptr<ArrayPlan>(self)->request().c_str());
}

PyObject *get_writes_anew(PyObject *self, void *) {
  return PyBool_FromLong(nb::inst_ready(self) && nb::inst_ptr<ArrayPlan>(self)->writes_anew());
}

constexpr const char *plan_doc = R"doc(A request that is compiled once, to run many times.

    plan = Plan("u8[640,640,3] flip(2) permute(2,0,1) cast(f32) scale(0.00392157)")
    plan(image, out=batch[0])

backend: "auto", "mlir", "halide" or "generic".
mode: with no cached kernel, "block" compiles now, "background" runs the generic kernel until the
    compiled one is ready, and "cache-only" never compiles.
threads: the most that one call uses; by default every CPU.
accumulate: whether beta is 1 unless a call gives another.
schedule: text to follow in place of the planner's choice.
tuning_seconds: time schedules for this long, and record the best for later plans.
in_place: whether a call rearranges its one array, and returns a view of it in the new shape.
device: "cpu", "cuda" or "cuda:1".)doc";

constexpr const char *call_doc = R"(Returns `out = alpha * request(x) + beta * out`.

`x` must have the request's shape, element width and strides, and for arithmetic its dtype too.
Without `out` the result is a new row-major array. With a beta of 0, `out` is never read.
`operands` has an array for each `$name`. 4-bit elements come and go as their bytes, so where the
request has a `?`, `shape` is that of `x` in elements.

On a GPU the call enqueues its work on `stream`, which is CUDA's handle as an integer. By default
that is the current one of PyTorch or CuPy, which also allocate the result. A tensor of any other
library needs `out`, and with no `stream` its call waits.)";

} // namespace

void bind_plan(nb::module_ &module) {
  // torch.compile can read a descriptor of this kind, and not a property of nanobind's.
  static PyGetSetDef getters[] = {
      {"request", get_request, nullptr, "What the plan carries out, as request text."},
      {"_writes_anew", get_writes_anew},
      {}};
  static PyType_Slot slots[] = {{Py_tp_getset, getters}, {}};
  nb::class_<ArrayPlan> type(module, "Plan", plan_doc, nb::type_slots(slots));
  // A pickle names the class, and must not name the private module.
  type.attr("__module__") = "reaxis";
  type.def("__init__", construct, "request"_a, nb::kw_only(), "backend"_a = "auto",
           "mode"_a = "block", "threads"_a = nb::none(), "accumulate"_a = false,
           "schedule"_a = nb::none(), "tuning_seconds"_a = 0.0, "in_place"_a = false,
           "device"_a = "cpu")
      .def("__call__", &ArrayPlan::call, "x"_a, nb::kw_only(), "out"_a = nb::none(),
           "alpha"_a = Complex(1), "beta"_a = nb::none(), "operands"_a = nb::none(),
           "shape"_a = nb::none(), "stream"_a = nb::none(), call_doc)
      .def("inverse", &ArrayPlan::inverse,
           "The plan that undoes a pure movement, bit for bit. It reads an array of any strides.")
      .def("adjoint", &ArrayPlan::adjoint, "accumulate"_a = false,
           "The plan for the gradient, which reads an array of any strides. Its calls take the\n"
           "alpha of the forward call. With `accumulate` they add to `out` in the same pass.")
      .def("wait", &ArrayPlan::wait,
           "Waits for a background compile, and raises if a back end asked for by name failed.")
      .def_prop_ro("tier", &ArrayPlan::tier, R"(What runs now: "generic", "mlir" or "halide".)")
      .def_prop_ro(
          "schedule", [](const ArrayPlan &plan) { return plan.lines(&StageInfo::schedule); },
          "The schedule of each compiled kernel, a line each.")
      .def_prop_ro(
          "reason", [](const ArrayPlan &plan) { return plan.lines(&StageInfo::reason); },
          "Why the plan is on the generic tier, or empty.")
      .def("__reduce__", &ArrayPlan::recipe)
      .def("__repr__", [](const ArrayPlan &plan) {
        return "<reaxis.Plan '" + plan.request() + "' on " + plan.tier() + ">";
      });
}

} // namespace reaxis::python
