#include "tools/reaxis/files/npy_file.h"

#include "runtime/core/support/error.h"
#include "tools/reaxis/command.h"

#include <algorithm>

namespace reaxis::cli {

NpyArray read_npy(measure::InputFile &file, std::span<const std::string> outputs) {
  const size_t offset = file.naming(npy_data_offset, file.first(npy_preamble_bytes));
  const NpyHeader header = file.naming(parse_npy_header, file.first(offset));
  if (const std::optional<size_t> size = file.size())
    file.naming(std::bind_front(&NpyHeader::check_fits, header), *size);

  const size_t end = offset + header.data_bytes;
  const std::string_view bytes = file.mapped(end + 1);
  if (bytes.size() > end) {
    if (std::ranges::any_of(outputs, [&](const auto &path) { return file.is_same_file(path); }))
      core::fail(core::Fault::input, file.name(),
                 ": more follows the first array, and would be lost; write to another file");
    warn(file.name() + ": more follows the first array, and is not read");
  }
  return file.naming(parse_npy, bytes);
}

void make_little_endian(std::span<char> data, core::ElementType element) {
  const int64_t number_bytes = element.is_complex() ? element.bytes / 2 : element.bytes;
  for (auto number = data.begin(); number != data.end(); number += number_bytes)
    std::reverse(number, number + number_bytes);
}

} // namespace reaxis::cli
