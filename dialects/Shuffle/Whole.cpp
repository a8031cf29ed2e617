// Networks whose shuffles reach across whole vectors: one Sequence for all of the tile.

#include "dialects/Shuffle/Routes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace mlir::reaxis::shuffle {

namespace {

/// About the least that the network can cost, if every output draws on as many vectors as the
/// first.
NetworkCost estimate(const Network &network, const Routes &routes, const Cutter &src,
                     const std::vector<Piece> &outputs) {
  const std::vector<Piece> inputs = src.findInputs(routes.sourcesOf(outputs.front()));
  const auto slot = static_cast<double>(std::bit_ceil<unsigned>(inputs.front().count));
  const double vectors = std::max(1.0, std::ssize(inputs) * slot / network.valueUnits());
  const double filled = static_cast<double>(routes.sources.size()) / network.valueUnits();
  const double shuffles = std::ssize(outputs) + filled * std::max(0.0, std::log2(vectors) - 1);
  return {.loads = static_cast<int>(routes.src.rows * core::ceil_div(routes.src.units, src.length)),
          .shuffles = vectors > 1 ? shuffles * (network.isa.hasMasks() ? 2 : 0.7) : 0,
          .stores = static_cast<int>(outputs.size())};
}

} // namespace

bool connectWhole(Network &network, const Routes &routes, const Cutter &src, const Cutter &dst,
                  double toBeat) {
  const auto isUsed = [](Place place) { return place.row >= 0; };
  std::vector<Piece> outputs = dst.listPieces();
  std::erase_if(outputs, [&](const Piece &output) {
    return std::ranges::none_of(routes.sourcesOf(output), isUsed);
  });
  if (outputs.size() > mostMergedOutputs ||
      estimate(network, routes, src, outputs).weight() >= toBeat)
    return false;

  const int units = network.valueUnits();
  Pack &pack = network.packs.emplace_back();
  std::map<Piece, int> numbers;
  std::vector<int> lengths;
  std::vector<Layout> layouts;
  for (const Piece &output : outputs) {
    const std::vector<Piece> inputs = src.findInputs(routes.sourcesOf(output));
    std::vector<int> shifts;
    for (const Piece &input : inputs) {
      const auto [found, isNew] = numbers.try_emplace(input, std::ssize(lengths));
      if (isNew) {
        pack.inputs.push_back({input});
        lengths.push_back(input.count);
      }
      shifts.push_back((found->second - static_cast<int>(shifts.size())) * units);
    }
    for (int &unit : layouts.emplace_back(src.findLayout(routes.sourcesOf(output), inputs, units)))
      unit += unit == anyUnit ? 0 : shifts[unit / units];

    Store &store = network.stores.emplace_back(
        Store{dst.widen(output), output.count, {{0, static_cast<int>(network.stores.size()), 0}}});
    if (const auto places = routes.sourcesOf(store.piece); !std::ranges::all_of(places, isUsed))
      std::ranges::transform(places, std::back_inserter(store.mask), isUsed);
  }
  network.sequences = {synthesiseByMerging(layouts, lengths, network.unitBytes, network.isa)};
  return true;
}

} // namespace mlir::reaxis::shuffle
