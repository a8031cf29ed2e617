// The safetensors format: the length of a header in 8 bytes, the header in JSON, and then the bytes
// of every tensor, row-major and little-endian, with no gaps.

#pragma once

#include "runtime/core/kernel/element_type.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace reaxis::cli {

struct StoredTensor {
  std::string name, dtype;
  std::vector<int64_t> shape;
  size_t offset_bytes = 0; ///< From the end of the header.
  size_t bytes = 0;

  bool operator==(const StoredTensor &) const = default;
};

struct SafetensorsHeader {
  std::optional<std::map<std::string, std::string>> metadata;
  std::vector<StoredTensor> tensors; ///< In the order of their bytes.

  size_t data_bytes() const {
    return tensors.empty() ? 0 : tensors.back().offset_bytes + tensors.back().bytes;
  }
};

inline constexpr size_t safetensors_preamble_bytes = 9;
inline constexpr size_t max_safetensors_header_mebibytes = 32;

/// These three take the start of a file. The last two throw core::Error unless it is sound.
bool looks_like_safetensors(std::string_view bytes);
size_t safetensors_data_offset(std::string_view bytes);
SafetensorsHeader parse_safetensors_header(std::string_view bytes);

/// All that comes before the data, which then starts at a multiple of 8.
std::string to_bytes(const SafetensorsHeader &header);

/// Opaque for a dtype that Reaxis can only move, and absent if it cannot do even that.
std::optional<core::ElementType> safetensors_element(std::string_view dtype);
std::optional<std::string> safetensors_dtype(core::ElementType element);

} // namespace reaxis::cli
