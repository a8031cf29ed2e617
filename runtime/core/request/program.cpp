#include "runtime/core/request/program.h"

namespace reaxis::core {

Alignment usual_alignment(const Stage &stage) {
  const auto alignment_of = [](const Place &place) {
    int64_t bytes = max_alignment_bytes;
    while (bytes > 1 && !place.offset.divide_exactly(bytes))
      bytes /= 2;
    return bytes;
  };
  return {alignment_of(stage.reads), alignment_of(stage.writes)};
}

std::vector<size_t> pack_constants(const Program &program, std::vector<std::byte> &bytes) {
  std::vector<size_t> offsets;
  for (const Buffer &buffer : program.buffers) {
    offsets.push_back(bytes.size());
    bytes.insert(bytes.end(), buffer.contents.begin(), buffer.contents.end());
    bytes.resize(bytes.size() + -bytes.size() % max_alignment_bytes);
  }
  return offsets;
}

} // namespace reaxis::core
