// The fixture for tests that run through the public API, once on each back end and device.

#pragma once

#include "tests/support/sample.h"

#include <reaxis/reaxis.hpp>

#include <gmock/gmock.h>

namespace reaxis::test {

/// The bytes of these numbers as elements of `type`.
std::vector<std::byte> elements_of(const Type &type, const std::vector<double> &numbers);
/// The elements 0, 1, 2 and so on.
std::vector<std::byte> counting(const Type &type, int64_t count);

struct Tier {
  Backend backend;
  Device device = Device::cpu;
};

/// A plan that takes the host's memory, wherever it runs.
class TestedPlan : public Plan {
public:
  TestedPlan(Plan plan, Device device) : Plan(std::move(plan)), device_(device) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  void operator()(const void *src, void *dst, const Call &call) const;
  void operator()(const void *src, void *dst) const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  Device device_;
};

class TierTest : public testing::TestWithParam<Tier> {
protected:
  Options options(bool accumulate = false) const;
  /// A plan that is checked to be on the tier under test.
  TestedPlan plan(const std::string &request, const Options &options) const;
  TestedPlan plan(const std::string &request) const { return plan(request, options()); }
  TestedPlan plan(const Case &c) const;
  /// Waits until `made` has its kernels, and checks their tier.
  TestedPlan on_tier(Plan made) const;

  /// Runs `made` on the sample, with the extents, alpha and beta of its case, and compares.
  static void run(const TestedPlan &made, const Sample &sample);
  void check(const Case &c, const SampleOptions &data = {});
  /// Also checks that the inverse restores the input.
  void check_with_inverse(const Case &c);
  /// Checks the output for the input 0, 1, 2 and so on against `expected` and the reference.
  void check_values(const Case &c, const std::vector<double> &expected);

  Random random{1};
};

/// For what a GPU does not do, and what is too large to interpret.
class CpuTierTest : public TierTest {};

} // namespace reaxis::test
