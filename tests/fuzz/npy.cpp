#include "tools/reaxis/files/npy.h"
#include "runtime/core/request/layout.h"
#include "tests/fuzz/fuzzer.h"

using namespace reaxis;

void fuzz(std::string_view input) {
  const cli::NpyArray array = cli::parse_npy(input);
  require("the data is exactly the array", [&] {
    if (array.type.element.bytes == 0)
      return array.data.empty();
    const core::Layout layout(array.type.element.bytes, array.shape,
                              array.strides_bytes().value_or(core::Strides()));
    return core::byte_range(layout).span_bytes == std::ssize(array.data);
  });
  require("the header alone says where the data is", [&] {
    const size_t offset = cli::npy_data_offset(input.substr(0, cli::npy_preamble_bytes));
    const cli::NpyHeader header = cli::parse_npy_header(input.substr(0, offset));
    return input.substr(offset, header.data_bytes) == array.data;
  });
  require("an array reads back", [&] {
    const std::string bytes = cli::npy_header(array.type, array.shape).append(array.data);
    const cli::NpyArray again = cli::parse_npy(bytes);
    return again.shape == array.shape && again.type.element == array.type.element;
  });
}
