// The measuring library for benchmarks written in Python, and the contenders that are called
// from C++. reaxis_peers.pyi describes the module.

#include "benchmarks/peers/eigen.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/error.h"
#include "runtime/format/lesson.h"
#include "tools/measure/case_file.h"
#include "tools/measure/check.h"
#include "tools/measure/copy_ceiling.h"

#include <reaxis/reaxis.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <map>

namespace reaxis::measure {
namespace {

namespace nb = nanobind;

/// A Contender that Python passes along without wrapping it.
struct Native {
  Contender contender;
};

std::vector<Contender> contenders_of(const std::vector<nb::object> &objects) {
  std::vector<Contender> contenders;
  for (const nb::object &object : objects) {
    if (nb::isinstance<Native>(object))
      contenders.push_back(nb::cast<const Native &>(object).contender);
    else
      contenders.emplace_back([object](int64_t calls) { object(calls); });
  }
  return contenders;
}

/// The one nest that a dense movement comes to, as every peer can be given it.
core::Problem nest_of(const core::Request &request) {
  const std::vector<core::Stage> stages = core::normalise(request).stages;
  if (stages.size() != 1 || request.has_arithmetic() || request.symbol_count() > 0 ||
      request.input().strides_bytes || request.output().strides_bytes)
    core::fail(core::Fault::input, to_string(request), ": the peers are only compared on one pass ",
               "over dense tensors of known shape, with no arithmetic");
  return stages.front().problem;
}

nb::dict describe(const Case &item) {
  const core::Problem nest = nest_of(item.request);
  std::vector<std::pair<int64_t, int64_t>> loops;
  loops.reserve(nest.loops.size());
  for (const core::Loop &loop : nest.loops)
    loops.emplace_back(loop.extent.factor, loop.src_stride_bytes.factor);
  nb::dict fields;
  fields["name"] = item.name;
  fields["request"] = to_string(item.request);
  fields["element_bytes"] = item.request.input().element.bytes;
  fields["run_bytes"] = nest.src_element_bytes;
  fields["loops"] = loops;
  return fields;
}

nb::list read_cases(const std::string &source) {
  nb::list cases;
  for (const Case &item : cases_from(source))
    cases.append(describe(item));
  return cases;
}

class Arena {
public:
  void fit(const std::string &request) {
    request_ = core::parse_request(request);
    buffers_.fit(*request_);
  }

  auto source() const { return bytes_at(const_cast<std::byte *>(buffers_.source())); }
  auto destination() const { return bytes_at(buffers_.destination()); }
  void poison() const { buffers_.poison_destination(); }
  std::optional<std::string> error() const { return find_error(request_.value(), {}, buffers_); }

  std::pair<double, std::vector<double>> time(const std::vector<nb::object> &contenders,
                                              int threads, double budget_seconds) const {
    const Timings timings = time_beside_copy(contenders_of(contenders), buffers_, threads,
                                             {.budget_seconds = budget_seconds, .min_samples = 3});
    return {timings.copy_seconds, timings.seconds};
  }

  Native reaxis(Backend backend, int threads, bool use_tuning) const {
    const Plan plan(to_string(request_.value()),
                    {.backend = backend, .threads = threads, .ignore_tuning = !use_tuning});
    if (plan.tier() == Backend::generic)
      core::fail(core::Fault::unavailable, "cannot compile: ", plan.stages().front().reason);
    const Contender calls = repeating(
        [plan, src = buffers_.source(), dst = buffers_.destination()] { plan(src, dst); });
    calls(runtime::max_calls_to_learn);
    return {calls};
  }

  /// Nothing if oneDNN has no such reorder.
  std::optional<std::pair<Native, std::string>>
  onednn(int width, const dnnl::memory::dims &shape, const dnnl::memory::dims &src_strides,
         const dnnl::memory::dims &dst_strides) const {
    using Type = dnnl::memory::data_type;
    const Type type = std::map<int, Type>{{1, Type::u8}, {2, Type::bf16}, {4, Type::f32}}.at(width);
    try {
      const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
      const dnnl::memory src({shape, type, src_strides}, engine, source().data());
      const dnnl::memory dst({shape, type, dst_strides}, engine, destination().data());
      const dnnl::reorder::primitive_desc choice(src, dst);
      // The C call, because the C++ one builds its list of arguments anew each time.
      auto run = [reorder = dnnl::reorder(choice), stream = dnnl::stream(engine), src, dst,
                  engine] {
        const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, src.get()}, {DNNL_ARG_TO, dst.get()}};
        dnnl::error::wrap_c_api(dnnl_primitive_execute(reorder.get(), stream.get(), 2, arguments),
                                "the reorder failed");
      };
      return {{{repeating(run)}, choice.impl_info_str()}};
    } catch (const dnnl::error &) {
      return std::nullopt;
    }
  }

  std::vector<Native> eigen(int width, const std::vector<int64_t> &shape,
                            const std::vector<int> &flips, const std::vector<int> &axes,
                            int threads) const {
    std::vector<Native> natives;
    for (const Contender &contender : eigen_contenders(
             {width, shape, flips, axes}, buffers_.source(), buffers_.destination(), threads))
      natives.push_back({contender});
    return natives;
  }

private:
  nb::ndarray<nb::numpy, uint8_t> bytes_at(std::byte *data) const {
    return {data, {size_t(buffers_.traffic_bytes() / 2)}};
  }

  Buffers buffers_;
  std::optional<core::Request> request_;
};

void bind(nb::module_ &module) {
  const dnnl::version_t &onednn = *dnnl::version();
  module.attr("onednn_version") = core::concat(onednn.major, ".", onednn.minor, ".", onednn.patch);
  module.attr("eigen_version") = eigen_version();
  module.def("read_cases", read_cases);
  module.def("median_seconds", [](const std::vector<nb::object> &contenders, double budget) {
    return median_seconds(contenders_of(contenders), {.budget_seconds = budget});
  });
  nb::class_<Native>(module, "Native").def("__call__", [](const Native &native, int64_t calls) {
    native.contender(calls);
  });
  nb::class_<Arena>(module, "Arena")
      .def(nb::init<>())
      .def("fit", &Arena::fit)
      .def("source", &Arena::source, nb::rv_policy::reference_internal)
      .def("destination", &Arena::destination, nb::rv_policy::reference_internal)
      .def("poison", &Arena::poison)
      .def("error", &Arena::error)
      .def("time", &Arena::time)
      .def("reaxis",
           [](const Arena &arena, const std::string &backend, int threads, bool use_tuning) {
             return arena.reaxis(Backend(core::parse_backend(backend)), threads, use_tuning);
           })
      .def("onednn", &Arena::onednn)
      .def("eigen", &Arena::eigen);
}

} // namespace
} // namespace reaxis::measure

NB_MODULE(reaxis_peers, module) { reaxis::measure::bind(module); }
