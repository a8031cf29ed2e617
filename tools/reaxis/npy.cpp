#include "tools/reaxis/npy.h"

#include "runtime/core/error.h"
#include "runtime/core/layout.h"
#include "runtime/core/scanner.h"
#include "tools/reaxis/python_literal.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;
using Element = core::ElementType::Kind;
using Literal = PythonLiteral::Kind;

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t max_header_bytes = 1 << 20;
constexpr size_t header_alignment = 64;

struct NumericKind {
  char letter;
  Element kind;
  int64_t least_bytes, most_bytes; ///< Reaxis has each power of two between these.
};

constexpr NumericKind numeric_kinds[] = {{'b', Element::boolean, 1, 1},
                                         {'i', Element::signed_int, 1, 8},
                                         {'u', Element::unsigned_int, 1, 8},
                                         {'f', Element::ieee_float, 2, 8},
                                         {'c', Element::complex, 8, 16}};

[[noreturn]] void bad_dtype(const PythonLiteral &descr) {
  fail(Fault::type, "the dtype ", core::quote(descr.source), " is not one that NumPy writes");
}

int64_t checked_product(int64_t left, int64_t right) { return (core::Size(left) * right).factor; }

std::vector<int64_t> read_shape(const PythonLiteral &tuple) {
  auto is_integer = [](const PythonLiteral &item) { return item.kind == Literal::integer; };
  if (tuple.kind != Literal::tuple || !std::ranges::all_of(tuple.items, is_integer))
    fail(Fault::input, "the shape ", core::quote(tuple.source), " is not a tuple of integers");
  std::vector<int64_t> shape(tuple.items.size());
  std::ranges::transform(tuple.items, shape.begin(), &PythonLiteral::integer);
  return shape;
}

/// A string such as `<f4`, `|S10` or `<M8[ns]`: byte order, kind, count and unit.
core::ElementType read_scalar(const PythonLiteral &descr) {
  std::string_view text = descr.text;
  if (text.find_first_of("<>|=") == 0)
    text.remove_prefix(1);
  if (text.starts_with('O'))
    fail(Fault::type, "the array holds Python objects, which have no fixed size; "
                      "convert it with astype() before saving");
  if (text.find_first_of("biufcSaUVmM") != 0)
    bad_dtype(descr);

  const char letter = text.front();
  int64_t count = -1;
  const char *end = std::from_chars(text.begin() + 1, text.end(), count).ptr;
  const bool has_unit = letter == 'm' || letter == 'M';
  if (count < 0 || (end != text.end() && !has_unit))
    bad_dtype(descr);
  for (const NumericKind &numeric : numeric_kinds)
    if (letter == numeric.letter && std::has_single_bit<uint64_t>(count) &&
        count >= numeric.least_bytes && count <= numeric.most_bytes)
      return {numeric.kind, count};
  return {Element::opaque, checked_product(count, letter == 'U' ? 4 : 1)};
}

/// A record is a list of `(name, dtype)` or `(name, dtype, shape)`, with its padding spelt out.
core::ElementType read_element(const PythonLiteral &descr) {
  if (descr.kind == Literal::string)
    return read_scalar(descr);
  if (descr.kind != Literal::list)
    bad_dtype(descr);
  int64_t record_bytes = 0;
  for (const PythonLiteral &field : descr.items) {
    if (field.kind != Literal::tuple || field.items.size() < 2 || field.items.size() > 3)
      bad_dtype(descr);
    int64_t field_bytes = read_element(field.items[1]).bytes;
    if (field.items.size() == 3)
      for (const int64_t extent : read_shape(field.items[2]))
        field_bytes = checked_product(field_bytes, extent);
    if (__builtin_add_overflow(record_bytes, field_bytes, &record_bytes))
      bad_dtype(descr);
  }
  return {Element::opaque, record_bytes};
}

const PythonLiteral &entry(const PythonLiteral &header, std::string_view key) {
  if (header.kind == Literal::dict)
    for (size_t index = 0; index < header.items.size(); index += 2)
      if (header.items[index].text == key)
        return header.items[index + 1];
  fail(Fault::input, "the header has no '", key, "'");
}

std::string_view take(std::string_view &bytes, size_t count, std::string_view what) {
  if (bytes.size() < count)
    fail(Fault::input, "the file is truncated: its ", what, " needs ", count, " bytes, but only ",
         bytes.size(), " remain");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

size_t length_field_bytes(int version) { return version == 1 ? 2 : 4; }

int take_version(std::string_view &bytes) {
  if (bytes.starts_with("PK"))
    fail(Fault::input, "this is a .npz archive; unzip it to get its .npy files");
  if (!bytes.starts_with(magic.substr(0, bytes.size())))
    fail(Fault::input, "this is not a .npy file");
  take(bytes, magic.size(), "signature");
  const std::string_view version = take(bytes, 2, "version");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    fail(Fault::input, ".npy version ", +uint8_t(version[0]), ".", +uint8_t(version[1]),
         " is not supported (valid: 1.0, 2.0, 3.0)");
  return version[0];
}

std::string_view take_header(std::string_view &bytes, int version) {
  size_t length = 0;
  int shift = 0;
  for (const uint8_t digit : take(bytes, length_field_bytes(version), "header length"))
    length |= size_t{digit} << std::exchange(shift, shift + 8);
  if (length > max_header_bytes)
    fail(Fault::input, "the header has ", length, " bytes, over the limit of 1 MiB");
  return take(bytes, length, "header");
}

} // namespace

std::optional<core::Strides> NpyArray::strides_bytes() const {
  if (!fortran_order)
    return std::nullopt;
  const core::Layout reversed(type.element.bytes, std::vector(shape.rbegin(), shape.rend()));
  return core::Strides(reversed.strides_bytes().rbegin(), reversed.strides_bytes().rend());
}

NpyArray parse_npy(std::string_view bytes) {
  const int version = take_version(bytes);
  const PythonLiteral header = parse_python_literal(take_header(bytes, version));

  const PythonLiteral &descr = entry(header, "descr");
  const core::ElementType element = read_element(descr);
  if (element.bytes == 0)
    fail(Fault::type, "elements of the dtype ", core::quote(descr.source), " have no bytes");
  const std::string_view order = entry(header, "fortran_order").source;
  if (order != "True" && order != "False")
    fail(Fault::input, "fortran_order is ", core::quote(order), ", not True or False");

  NpyArray array{.type = {.descr = std::string(descr.source),
                          .is_utf8 = version == 3,
                          .element = element,
                          .is_big_endian = descr.text.starts_with('>')},
                 .shape = read_shape(entry(header, "shape")),
                 .fortran_order = order == "True"};
  const core::Layout layout(element.bytes, array.shape);
  array.data = take(bytes, core::byte_range(layout).span_bytes, "data");
  if (!bytes.empty())
    fail(Fault::input, bytes.size(), " bytes follow the array; a file must hold just one");
  return array;
}

NpyType npy_type(core::ElementType element) {
  const auto *numeric = std::ranges::find(numeric_kinds, element.kind, &NumericKind::kind);
  const char letter = numeric == std::end(numeric_kinds) ? 'V' : numeric->letter;
  const char order = element.bytes == 1 || element.is_opaque() ? '|' : '<';
  return {.descr = core::concat("'", order, letter, element.bytes, "'"), .element = element};
}

std::string npy_header(const NpyType &type, std::span<const int64_t> shape) {
  const std::string extents =
      core::join(shape, ", ", [](int64_t extent) { return std::to_string(extent); });
  std::string dict = core::concat("{'descr': ", type.descr, ", 'fortran_order': False, 'shape': (",
                                  extents, shape.size() == 1 ? "," : "", "), }");
  const bool needs_utf8 =
      type.is_utf8 && std::ranges::any_of(dict, [](uint8_t letter) { return letter > 127; });
  const int version = needs_utf8 ? 3 : dict.size() + header_alignment > UINT16_MAX ? 2 : 1;

  std::string header = core::concat(magic, char(version), '\0');
  const size_t unpadded_bytes = header.size() + length_field_bytes(version) + dict.size() + 1;
  dict.append(-unpadded_bytes % header_alignment, ' ').push_back('\n');
  for (size_t digit = 0; digit < length_field_bytes(version); ++digit)
    header.push_back(char(dict.size() >> (8 * digit)));
  return header + dict;
}

} // namespace reaxis::cli
