// The entry point of a fuzzer, which defines `fuzz`. A parser may refuse an input with core::Error;
// anything else that goes wrong is a finding.

#pragma once

#include "runtime/core/support/error.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

void fuzz(std::string_view input);

/// A finding unless `property` holds, and does so without throwing.
template <typename Property>
void require(const char *what, const Property &property) {
  try {
    if (property())
      return;
  } catch (const reaxis::core::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::fprintf(stderr, "expected: %s\n", what);
  std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    fuzz({reinterpret_cast<const char *>(data), size});
  } catch (const reaxis::core::Error &error) {
    require("a refusal has a message", [&] { return *error.what() != '\0'; });
  }
  return 0;
}
