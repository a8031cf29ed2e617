#include "runtime/core/kernel/gpu/accesses.h"

#include "runtime/core/kernel/footprint.h"

#include <map>
#include <utility>

namespace reaxis::core::gpu {
namespace {

std::vector<Access> locate_elements(std::span<const CellAxis> axes) {
  std::vector<Access> elements(1);
  for (const auto &[extent, stride] : axes) {
    if (extent == 1)
      continue;
    for (const Access &outer : std::exchange(elements, {})) {
      for (int64_t index = 0; index < extent; ++index) {
        Access &element = elements.emplace_back(outer);
        const Size distance = stride * (stride.factor < 0 ? index - (extent - 1) : index);
        if (distance.is_constant())
          element.offset_bytes += distance.factor;
        else
          element.symbolic_bytes.push_back(distance);
      }
    }
  }
  return elements;
}

/// The width of the access that starts with the first of `needed`, which rise.
int64_t choose_width(std::span<const int64_t> needed, int64_t alignment, bool is_read) {
  const int64_t start = needed.front();
  for (int64_t width = alignment; width > 1; width /= 2) {
    const auto after = std::ranges::lower_bound(needed, start + width);
    const int64_t count = after - needed.begin(), last = after[-1];
    const bool ends_inside =
        last == start + width - 1 || (after != needed.end() && *after - last <= max_gap_bytes);
    if (start % width == 0 &&
        (count == width || (is_read && last >= start + width / 2 && ends_inside)))
      return width;
  }
  return 1;
}

} // namespace

CellAccesses::CellAccesses(std::span<const CellAxis> axes, int64_t element_bytes, int64_t alignment,
                           bool is_read) {
  const std::vector<Access> elements = locate_elements(axes);
  std::map<std::vector<Size>, std::vector<int64_t>> rows;
  for (const Access &element : elements)
    for (int64_t byte = 0; byte < element_bytes; ++byte)
      rows[element.symbolic_bytes].push_back(element.offset_bytes + byte);

  for (auto &[row, offsets] : rows) {
    std::ranges::sort(offsets);
    offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
    for (auto next = offsets.begin(); next != offsets.end();) {
      accesses.push_back({row, *next, choose_width({next, offsets.end()}, alignment, is_read)});
      next = std::lower_bound(next, offsets.end(), *next + accesses.back().bytes);
    }
  }

  for (const Access &element : elements) {
    for (int64_t byte = 0; byte < element_bytes; ++byte) {
      const int64_t offset = element.offset_bytes + byte;
      const auto holder = std::ranges::partition_point(accesses, [&](const Access &access) {
        return access.symbolic_bytes == element.symbolic_bytes
                   ? access.offset_bytes + access.bytes <= offset
                   : access.symbolic_bytes < element.symbolic_bytes;
      });
      spots.push_back({size_t(holder - accesses.begin()), offset - holder->offset_bytes});
    }
  }
}

int64_t CellAccesses::widest_bytes() const {
  return std::ranges::max(accesses, {}, &Access::bytes).bytes;
}

} // namespace reaxis::core::gpu
