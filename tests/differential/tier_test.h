// The fixture for tests that run through the public API, once on each back end.

#pragma once

#include "tests/support/sample.h"

#include <reaxis/reaxis.hpp>

#include <gmock/gmock.h>

namespace reaxis::test {

/// The bytes of these numbers as elements of `type`.
std::vector<std::byte> elements_of(const Type &type, const std::vector<double> &numbers);
/// The elements 0, 1, 2 and so on.
std::vector<std::byte> counting(const Type &type, int64_t count);

class TierTest : public testing::TestWithParam<Backend> {
protected:
  Options options(bool accumulate = false) const;
  /// A plan that is checked to be on the tier under test.
  Plan plan(const std::string &request, const Options &options) const;
  Plan plan(const std::string &request) const { return plan(request, options()); }
  Plan plan(const Case &c) const;
  /// Waits until `made` has its kernels, and checks their tier.
  Plan on_tier(Plan made) const;

  /// Runs `made` on the sample, with the extents, alpha and beta of its case, and compares.
  static void run(const Plan &made, const Sample &sample);
  void check(const Case &c, const SampleOptions &data = {});
  /// Also checks that the inverse restores the input.
  void check_with_inverse(const Case &c);
  /// Checks the output for the input 0, 1, 2 and so on against `expected` and the reference.
  void check_values(const Case &c, const std::vector<double> &expected);

  Random random{1};
};

} // namespace reaxis::test
