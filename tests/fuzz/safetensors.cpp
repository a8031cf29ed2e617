#include "tools/reaxis/files/safetensors.h"
#include "tests/fuzz/fuzzer.h"

#include <cstring>

using namespace reaxis;

void fuzz(std::string_view input) {
  // Few mutations would keep the length right, so a text that starts as a header is given one.
  std::string bytes(input);
  if (const uint64_t length = input.size(); input.starts_with("{\""))
    bytes.insert(0, reinterpret_cast<const char *>(&length), sizeof length);
  const cli::SafetensorsHeader header = cli::parse_safetensors_header(bytes);
  require("the tensors fill the data, each with the bytes of its shape", [&] {
    size_t end = 0;
    for (const cli::StoredTensor &tensor : header.tensors) {
      const std::optional<core::ElementType> element = cli::safetensors_element(tensor.dtype);
      uint64_t halves = !element ? 0 : element->is_half_byte() ? 1 : 2 * element->bytes;
      for (const int64_t extent : tensor.shape)
        halves *= extent;
      if (tensor.offset_bytes != end || (element && halves != 2 * tensor.bytes))
        return false;
      end += tensor.bytes;
    }
    return end == header.data_bytes();
  });
  require("a header reads back", [&] {
    const std::string written = to_bytes(header);
    const cli::SafetensorsHeader again = cli::parse_safetensors_header(written);
    return written.size() % 8 == 0 && again.tensors == header.tensors &&
           again.metadata == header.metadata;
  });
}
