// Times every Style in every Regime on this machine, and prints its row for
// compiler/planner/machines.cpp. Nothing else should run meanwhile.
//
//     fit_machine NAME

#include "benchmarks/fit/choose.h"
#include "compiler/planner/machine_model.h"
#include "compiler/planner/styles.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "runtime/os/host.h"

#include <cstdio>
#include <iomanip>
#include <iostream>

namespace reaxis::fit {
namespace {

using compiler::Regime;

constexpr size_t cases_per_regime = 16;
constexpr int64_t misalignment_bytes = 16;

void print_row(const std::string &name) {
  const core::Target target = os::host_target();
  const std::vector<std::vector<Case>> cases = draw_cases(target, cases_per_regime);
  measure::Buffers buffers(misalignment_bytes);
  std::vector<Survey> all;
  std::vector<std::string> lineups;
  for (size_t index = 0; index < Regime::count; ++index) {
    const size_t first = all.size();
    for (const Case &item : cases[index])
      all.push_back(survey(item, target, buffers));
    // Some machines have no size between two levels.
    const Lineup lineup =
        cases[index].empty() ? Lineup{{0}} : choose_styles(std::span(all).subspan(first));
    lineups.push_back(core::join(lineup.styles, " ",
                                 [](size_t style) { return compiler::all_styles()[style].name; }));
    std::fprintf(stderr, "%-24s of the best: %.2f at first, %.2f after learning\n",
                 to_string(Regime::at(index)).c_str(), lineup.first_guess, lineup.after_learning);
  }

  std::cout << "    {" << std::quoted(name)
            << ", core::Architecture::" << (target.is_aarch64() ? "aarch64" : "x86_64") << ", "
            << target.caches.l1_bytes << ", " << target.caches.l2_bytes << ", "
            << std::setprecision(2)
            << choose_cacheable_bytes(all) / compiler::model_for(target).last_level_bytes()
            << ", {";
  for (size_t index = 0; index < Regime::count; ++index)
    std::cout << "\n        " << std::left << std::setw(30)
              << core::concat("/* ", to_string(Regime::at(index)), " */")
              << std::quoted(lineups[index]) << (index + 1 < Regime::count ? "," : "}},\n");
}

} // namespace
} // namespace reaxis::fit

int main(int argc, char **argv) try {
  if (argc != 2 || argv[1][0] == '-') {
    std::cerr << "usage: fit_machine NAME\n";
    return 2;
  }
  reaxis::fit::print_row(argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "fit_machine: " << error.what() << '\n';
  return 1;
}
