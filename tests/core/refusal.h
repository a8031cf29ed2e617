#pragma once

#include "runtime/core/support/error.h"

#include <gmock/gmock.h>

namespace reaxis::core {

/// Matches a callable that throws an Error of this `fault` whose message holds `words`.
inline auto refuses(const std::string &words, Fault fault = Fault::input) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::fault, fault),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

} // namespace reaxis::core
