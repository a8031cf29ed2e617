#include "tools/reaxis/npy.h"
#include "runtime/core/layout.h"
#include "tests/fuzz/fuzzer.h"

using namespace reaxis;

void fuzz(std::string_view input) {
  const cli::NpyArray array = cli::parse_npy(input);
  require("the data is exactly the array", [&] {
    const core::Layout layout(array.type.element.bytes, array.shape,
                              array.strides_bytes().value_or(core::Strides()));
    return core::byte_range(layout).span_bytes == std::ssize(array.data);
  });
  require("an array reads back", [&] {
    const std::string bytes = cli::npy_header(array.type, array.shape).append(array.data);
    const cli::NpyArray again = cli::parse_npy(bytes);
    return again.shape == array.shape && again.type.element == array.type.element;
  });
}
