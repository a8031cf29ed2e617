#include "tools/reaxis/files/npy_dtype.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;
using Element = core::ElementType::Kind;
using Literal = PythonLiteral::Kind;

constexpr std::string_view blanks = " \t\r\n";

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

/// Each kind and size, and its other spellings on 64-bit Linux.
constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"b1", " ? bool bool_ "},
    {"i1", " b int8 byte "},
    {"i2", " h int16 short "},
    {"i4", " i int32 intc "},
    {"i8", " l q n p int64 int int_ intp long longlong "},
    {"u1", " B uint8 ubyte "},
    {"u2", " H uint16 ushort "},
    {"u4", " I uint32 uintc "},
    {"u8", " L Q N P uint64 uint uintp ulong ulonglong "},
    {"f2", " e float16 half "},
    {"f4", " f float32 single "},
    {"f8", " d float64 float double "},
    {"f16", " g float128 longdouble "},
    {"c8", " F complex64 csingle "},
    {"c16", " D complex128 complex cdouble "},
    {"c32", " G complex256 clongdouble "},
    {"S0", " S a bytes bytes_ "},
    {"S1", " c "},
    {"U0", " U str str_ unicode "},
    {"V0", " V void "},
    {"M8", " M datetime64 "},
    {"m8", " m timedelta64 "},
    {"O8", " O object object_ "}};

/// `count` elements in a row, as a sub-array has them.
struct Dtype {
  core::ElementType element;
  bool is_big_endian = false;
  int64_t count = 1;
  /// For a string or raw bytes whose length is still open, the size of one character.
  int64_t character_bytes = 0;

  int64_t bytes() const { return (core::Size(element.bytes) * count).factor; }
};

[[noreturn]] void bad_dtype(std::string_view text) {
  fail(Fault::type, "NumPy has no dtype ", core::quote(text));
}

std::string_view take_while(std::string_view &text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

/// A name, a letter, or a kind and a size. That of a date or a duration may end in `[unit]`.
Dtype read_scalar(std::string_view text) {
  std::string_view code =
      text.substr(0, text.ends_with(']') ? text.find('[') : std::string_view::npos);
  const bool has_unit = code != text;
  const std::string word = core::concat(' ', code, ' ');
  for (const auto &[plain, others] : spellings)
    if (code.find(' ') == std::string_view::npos && others.find(word) != std::string_view::npos)
      code = plain;

  const char letter = code.empty() ? ' ' : code.front();
  code.remove_prefix(code.empty() ? 0 : 1);
  take_while(code, blanks);
  take_while(code, "+");
  int64_t size = -1;
  if (std::from_chars(code.begin(), code.end(), size).ptr != code.end() || size < 0 ||
      std::string_view(has_unit ? "mM" : "biufcSaUVmMO").find(letter) == std::string_view::npos)
    bad_dtype(text);
  if (letter == 'O')
    fail(Fault::type, "the array holds Python objects, which have no fixed size; "
                      "convert it with astype() before saving");

  for (const NumericKind &numeric : numeric_kinds)
    if (letter == numeric.letter && std::has_single_bit<uint64_t>(size) &&
        size >= numeric.least_bytes && size <= numeric.most_bytes)
      return {{numeric.kind, size}};
  if (size == 0 && std::string_view("SaUV").find(letter) == std::string_view::npos)
    bad_dtype(text);
  const int64_t unit_bytes = letter == 'U' ? 4 : 1;
  return {.element = {Element::opaque, (core::Size(size) * unit_bytes).factor},
          .character_bytes = size == 0 ? unit_bytes : 0};
}

/// What NumPy makes of `(dtype, shape)`: a sub-array, or a string of that length.
Dtype with_shape(Dtype dtype, const PythonLiteral &shape) {
  for (const int64_t extent : read_npy_shape(shape)) {
    if (dtype.character_bytes > 0)
      dtype = {{Element::opaque, (core::Size(extent) * dtype.character_bytes).factor}};
    else
      dtype.count = (core::Size(dtype.count) * extent).factor;
  }
  return dtype;
}

void add_field(Dtype &record, const Dtype &field) {
  if (__builtin_add_overflow(record.element.bytes, field.bytes(), &record.element.bytes))
    fail(Fault::type, "the size of a record overflows");
}

/// Takes a byte order, a shape and a scalar, as in `>(2,3)f4`. The first two are optional, and may
/// change places.
Dtype take_item(std::string_view &text) {
  std::string order(take_while(text, "<>|="));
  const std::string_view shape = take_while(text, "0123456789(), ");
  order += take_while(text, "<>|=");
  std::string_view scalar = text.substr(0, text.find(','));
  text.remove_prefix(scalar.size());
  scalar = scalar.substr(0, scalar.find_last_not_of(blanks) + 1);

  Dtype dtype = read_scalar(scalar);
  dtype.is_big_endian = order.find('>') != std::string_view::npos;
  if (dtype.is_big_endian && order.find_first_not_of('>') != std::string_view::npos)
    bad_dtype(order.append(scalar));
  if (shape.find_first_not_of(' ') == std::string_view::npos)
    return dtype;
  return with_shape(dtype, parse_python_literal(core::concat('(', shape, ')')));
}

/// One item, or a record of items with commas between them.
Dtype read_string(std::string_view text) {
  const Dtype first = take_item(text);
  if (text.empty())
    return first;
  Dtype record{{Element::opaque, 0}};
  add_field(record, first);
  const std::string separators = core::concat(',', blanks);
  for (take_while(text, separators); !text.empty(); take_while(text, separators))
    add_field(record, take_item(text));
  return record;
}

Dtype read_dtype(const PythonLiteral &descr);

/// After a dtype comes a shape, or another dtype of the same size that lends it fields.
Dtype qualified(const Dtype &dtype, const PythonLiteral &second) {
  const bool is_dtype =
      second.kind == Literal::string ||
      (second.is_sequence() && !second.items.empty() &&
       (second.items[0].is_sequence() || second.items[0].kind == Literal::string));
  if (!is_dtype)
    return with_shape(dtype, second);
  const int64_t bytes = read_dtype(second).bytes();
  if (dtype.character_bytes > 0)
    return {{Element::opaque, bytes}};
  if (bytes != dtype.bytes())
    fail(Fault::type, "the fields ", core::quote(second.source), " do not have the ", dtype.bytes(),
         " bytes of their dtype");
  return dtype;
}

/// A record is a list of `(name, dtype)` or `(name, dtype, shape)`, with its padding spelt out.
Dtype read_dtype(const PythonLiteral &descr) {
  if (descr.kind == Literal::string)
    return read_string(descr.text);
  if (descr.kind == Literal::tuple && descr.items.size() >= 2)
    return qualified(read_dtype(descr.items[0]), descr.items[1]);
  if (descr.kind != Literal::list)
    bad_dtype(descr.source);
  Dtype record{{Element::opaque, 0}};
  for (const PythonLiteral &field : descr.items) {
    if (!field.is_sequence() || field.items.size() < 2 || field.items.size() > 3)
      bad_dtype(descr.source);
    const Dtype dtype = read_dtype(field.items[1]);
    add_field(record, field.items.size() == 3 ? qualified(dtype, field.items[2]) : dtype);
  }
  return record;
}

std::string plain_descr(core::ElementType element, bool is_big_endian) {
  const auto *numeric = std::ranges::find(numeric_kinds, element.kind, &NumericKind::kind);
  if (numeric == std::end(numeric_kinds))
    return core::concat("'|V", element.bytes, "'");
  const char order = element.bytes == 1 ? '|' : is_big_endian ? '>' : '<';
  return core::concat("'", order, numeric->letter, element.bytes, "'");
}

} // namespace

NpyType read_npy_type(const PythonLiteral &descr, bool array_is_empty) {
  const Dtype dtype = read_dtype(descr);
  if (dtype.count != 1 && !array_is_empty)
    fail(Fault::type, "the dtype is an array of ", dtype.count,
         " elements, which NumPy reads only as a field of a record; add its extents to the shape");
  // Other programs know only the spelling of a number that NumPy writes.
  const bool is_number = descr.kind == Literal::string && !dtype.element.is_opaque();
  return {.descr = is_number ? plain_descr(dtype.element, dtype.is_big_endian)
                             : std::string(descr.source),
          .element = dtype.element,
          .is_big_endian = dtype.is_big_endian};
}

std::vector<int64_t> read_npy_shape(const PythonLiteral &shape) {
  std::vector<int64_t> extents;
  for (const PythonLiteral &extent : shape.is_sequence() ? shape.items : std::span(&shape, 1)) {
    if (extent.kind != Literal::integer || extent.integer < 0)
      fail(Fault::input, "the shape ", core::quote(shape.source),
           " is not a tuple of counts that fit 63 bits");
    extents.push_back(extent.integer);
  }
  return extents;
}

NpyType npy_type(core::ElementType element) {
  return {.descr = plain_descr(element, false), .element = element};
}

} // namespace reaxis::cli
