// What a call costs apart from moving bytes: a 3x3 transpose, beside oneDNN where that is
// installed, and a plan from each cache beside a compile.

#include "benchmarks/runtime_support.h"
#include "tools/measure/timing.h"

#include <array>

#ifdef REAXIS_HAS_ONEDNN
#include <oneapi/dnnl/dnnl.hpp>
#endif

using namespace reaxis;
using namespace reaxis::measure;

namespace {

using Matrix = std::array<float, 9>;

void time_calls() {
  Matrix src{0, 1, 2, 3, 4, 5, 6, 7, 8}, dst{};
  const std::array<int64_t, 2> shape{3, 3}, axes{1, 0};
  const Tensor from{src.data(), REAXIS_F32, 2, shape.data(), nullptr};
  const Tensor to{dst.data(), REAXIS_F32, 2, shape.data(), nullptr};
  const Plan plan("f32[3,3] transpose()", {.backend = Backend::mlir});

  std::vector<const char *> names{"reaxis_plan_run", "reaxis_plan_run_tensors", "reaxis_permute"};
  std::vector<Contender> contenders{
      repeating([&] { reaxis_plan_run(plan.get(), src.data(), dst.data(), nullptr); }),
      repeating([&] { reaxis_plan_run_tensors(plan.get(), &from, &to, nullptr); }),
      repeating([&] { reaxis_permute(&from, &to, axes.data(), 2, nullptr, nullptr); })};

#ifdef REAXIS_HAS_ONEDNN
  using dnnl::memory;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::stream stream(engine);
  const memory source({{3, 3}, memory::data_type::f32, memory::format_tag::ab}, engine, src.data());
  const memory destination({{3, 3}, memory::data_type::f32, memory::format_tag::ba}, engine,
                           dst.data());
  // The C function, since the C++ one builds a map of its arguments at each call.
  const std::array<dnnl_exec_arg_t, 2> arguments{
      {{DNNL_ARG_FROM, source.get()}, {DNNL_ARG_TO, destination.get()}}};
  const auto execute = [&](const dnnl::reorder &reorder) {
    dnnl_primitive_execute(reorder.get(), stream.get(), 2, arguments.data());
  };
  const dnnl::reorder planned(source, destination);
  names.insert(names.end(), {"oneDNN, planned reorder", "oneDNN, cached creation and call"});
  contenders.push_back(repeating([&] { execute(planned); }));
  contenders.push_back(repeating([&] { execute(dnnl::reorder(source, destination)); }));
#else
  std::printf("oneDNN was not found when this was built, so it is left out.\n");
#endif

  for (const Contender &contender : contenders) {
    dst = {};
    contender(100);
    require(dst == Matrix{0, 3, 6, 1, 4, 7, 2, 5, 8}, "the output is right");
  }
  wait();
  const std::vector<double> seconds = median_seconds(contenders, {.budget_seconds = 1});
  for (size_t index = 0; index < names.size(); ++index)
    std::printf("%-34s %9.1f ns\n", names[index], seconds[index] * 1e9);
  if (seconds.size() > 3)
    std::printf("planned: %.3f of oneDNN's time; one-shot: %.3f\n", seconds[0] / seconds[3],
                seconds[2] / seconds[4]);
}

double median_planning_seconds(const std::vector<Request> &requests, Origin expected) {
  std::vector<double> seconds;
  for (const Request &request : requests) {
    const Stopwatch watch;
    const Plan plan(request, {.backend = Backend::mlir});
    seconds.push_back(watch.seconds());
    require(plan.stages().front().origin == expected, "the kernel comes from where it should");
  }
  return median(seconds);
}

void time_planning() {
  constexpr int64_t count = 51;
  std::vector<Request> requests;
  requests.reserve(count);
  for (int64_t step = 0; step < count; ++step)
    requests.push_back(Request(REAXIS_F32, {8, 100 + 7 * step, 12, 64}).permute({0, 2, 3, 1}));
  const double compile = median_planning_seconds(requests, Origin::compiled);
  clear_cache(REAXIS_CACHE_MEMORY);
  const double disk = median_planning_seconds(requests, Origin::disk);
  const double memory = median_planning_seconds(requests, Origin::memory);
  std::printf("\nplan, compiled  %9.1f us\nplan, from disk %9.1f us (1/%.0f of a compile)\n"
              "plan, in memory %9.1f us\n",
              compile * 1e6, disk * 1e6, compile / disk, memory * 1e6);
}

} // namespace

int main() {
  return run_with_cold_cache([] {
    time_calls();
    time_planning();
  });
}
