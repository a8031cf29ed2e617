#include "tools/reaxis/files/npy.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/files/python_literal.h"

#include <algorithm>
#include <utility>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;
using Literal = PythonLiteral::Kind;

constexpr size_t max_header_bytes = 1 << 20;
constexpr size_t header_alignment = 64;

/// As in Python, the last of equal keys counts.
const PythonLiteral &entry(const PythonLiteral &header, std::string_view key) {
  if (header.kind == Literal::dict)
    for (size_t end = header.items.size(); end > 0; end -= 2)
      if (header.items[end - 2].text == key)
        return header.items[end - 1];
  fail(Fault::input, "the header has no '", key, "'");
}

void check_remaining(size_t remaining, size_t count, std::string_view what) {
  if (remaining < count)
    fail(Fault::input, "the file is truncated: its ", what, " needs ", count, " bytes, but only ",
         remaining, " remain");
}

std::string_view take(std::string_view &bytes, size_t count, std::string_view what) {
  check_remaining(bytes.size(), count, what);
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

size_t length_field_bytes(int version) { return version == 1 ? 2 : 4; }

int take_version(std::string_view &bytes) {
  if (bytes.starts_with("PK"))
    fail(Fault::input, "this is a .npz archive; unzip it to get its .npy files");
  if (!bytes.starts_with(npy_magic.substr(0, bytes.size())))
    fail(Fault::input, "this is not a .npy file");
  take(bytes, npy_magic.size(), "signature");
  const std::string_view version = take(bytes, 2, "version");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    fail(Fault::input, ".npy version ", +uint8_t(version[0]), ".", +uint8_t(version[1]),
         " is not supported (valid: 1.0, 2.0, 3.0)");
  return version[0];
}

size_t take_header_length(std::string_view &bytes, int version) {
  size_t length = 0;
  int shift = 0;
  for (const uint8_t digit : take(bytes, length_field_bytes(version), "header length"))
    length |= size_t{digit} << std::exchange(shift, shift + 8);
  if (length > max_header_bytes)
    fail(Fault::input, "the header has ", length, " bytes, over the limit of 1 MiB");
  return length;
}

} // namespace

std::optional<core::Strides> NpyHeader::strides_bytes() const {
  if (!fortran_order || data_bytes == 0)
    return std::nullopt;
  const core::Layout reversed(type.element.bytes, std::vector(shape.rbegin(), shape.rend()));
  return core::Strides(reversed.strides_bytes().rbegin(), reversed.strides_bytes().rend());
}

void NpyHeader::check_fits(size_t file_bytes) const {
  check_remaining(file_bytes - std::min(file_bytes, data_offset_bytes), data_bytes, "data");
}

size_t npy_data_offset(std::string_view bytes) {
  std::string_view rest = bytes;
  const int version = take_version(rest);
  const size_t length = take_header_length(rest, version);
  return bytes.size() - rest.size() + length;
}

NpyHeader parse_npy_header(std::string_view bytes) {
  const size_t data_offset_bytes = npy_data_offset(bytes);
  const int version = take_version(bytes);
  const size_t length = take_header_length(bytes, version);
  const PythonLiteral dict = parse_python_literal(take(bytes, length, "header"));

  const PythonLiteral &descr = entry(dict, "descr"), &order = entry(dict, "fortran_order");
  if (order.kind != Literal::name || order.text == "None")
    fail(Fault::input, "fortran_order is ", core::quote(order.source), ", not True or False");
  NpyHeader header{.shape = read_npy_shape(entry(dict, "shape")),
                   .fortran_order = order.text == "True",
                   .data_offset_bytes = data_offset_bytes};
  const int64_t element_count = core::Layout(1, header.shape).element_count();
  header.type = read_npy_type(descr, element_count == 0);
  header.type.is_utf8 = version == 3;
  if (const int64_t element_bytes = header.type.element.bytes; element_bytes > 0)
    header.data_bytes = core::byte_range(core::Layout(element_bytes, header.shape)).span_bytes;
  return header;
}

NpyArray parse_npy(std::string_view bytes) {
  const NpyHeader header = parse_npy_header(bytes);
  header.check_fits(bytes.size());
  return {header, bytes.substr(header.data_offset_bytes, header.data_bytes)};
}

std::string npy_header(const NpyType &type, std::span<const int64_t> shape) {
  const std::string extents =
      core::join(shape, ", ", [](int64_t extent) { return std::to_string(extent); });
  std::string dict = core::concat("{'descr': ", type.descr, ", 'fortran_order': False, 'shape': (",
                                  extents, shape.size() == 1 ? "," : "", "), }");
  const bool needs_utf8 =
      type.is_utf8 && std::ranges::any_of(dict, [](uint8_t letter) { return letter > 127; });
  const int version = needs_utf8 ? 3 : dict.size() + header_alignment > UINT16_MAX ? 2 : 1;

  std::string header = core::concat(npy_magic, char(version), '\0');
  const size_t unpadded_bytes = header.size() + length_field_bytes(version) + dict.size() + 1;
  dict.append(-unpadded_bytes % header_alignment, ' ').push_back('\n');
  for (size_t digit = 0; digit < length_field_bytes(version); ++digit)
    header.push_back(char(dict.size() >> (8 * digit)));
  return header + dict;
}

} // namespace reaxis::cli
