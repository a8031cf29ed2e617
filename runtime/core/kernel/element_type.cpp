#include "runtime/core/kernel/element_type.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <charconv>

namespace reaxis::core {
namespace {

using TypeKind = ElementType::Kind;

struct NamedType {
  std::string_view name;
  std::string_view long_name;
  ElementType type;
};

constexpr NamedType named_types[] = {
    {"bool", "bool", {TypeKind::boolean, 1}},
    {"i8", "int8", {TypeKind::signed_int, 1}},
    {"u8", "uint8", {TypeKind::unsigned_int, 1}},
    {"i16", "int16", {TypeKind::signed_int, 2}},
    {"u16", "uint16", {TypeKind::unsigned_int, 2}},
    {"i32", "int32", {TypeKind::signed_int, 4}},
    {"u32", "uint32", {TypeKind::unsigned_int, 4}},
    {"i64", "int64", {TypeKind::signed_int, 8}},
    {"u64", "uint64", {TypeKind::unsigned_int, 8}},
    {"f16", "float16", {TypeKind::ieee_float, 2}},
    {"bf16", "bfloat16", {TypeKind::brain_float, 2}},
    {"f32", "float32", {TypeKind::ieee_float, 4}},
    {"f64", "float64", {TypeKind::ieee_float, 8}},
    {"c64", "complex64", {TypeKind::complex, 8}},
    {"c128", "complex128", {TypeKind::complex, 16}},
    {"f8e4m3fn", "float8_e4m3fn", {TypeKind::float8_e4m3fn}},
    {"f8e5m2", "float8_e5m2", {TypeKind::float8_e5m2}},
    {"i4", "int4", {TypeKind::int4}},
    {"u4", "uint4", {TypeKind::uint4}},
    {"f4e2m1", "float4_e2m1fn", {TypeKind::float4_e2m1}},
};

/// The number that follows `prefix`, if that is all of `name`.
std::optional<int64_t> number_after(std::string_view prefix, const std::string &name) {
  if (!name.starts_with(prefix))
    return std::nullopt;
  int64_t number = 0;
  const char *end = name.data() + name.size();
  const auto result = std::from_chars(name.data() + prefix.size(), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

} // namespace

ElementType parse_element_type(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const NamedType &named : named_types)
    if (lower == named.name || lower == named.long_name)
      return named.type;
  if (const auto bytes = number_after("bytes", lower); bytes > 0)
    return {TypeKind::opaque, *bytes};
  for (const std::string_view prefix : {"i", "u", "f", "int", "uint", "float"})
    if (const auto bits = number_after(prefix, lower); bits > 0 && bits < 8)
      fail(Fault::type, "element type ", quote(name), " is a ", *bits,
           "-bit type, and an element must be a whole number of bytes, or i4, u4 or f4e2m1");
  fail(Fault::type, "unknown element type ", quote(name),
       " (valid: ", join(named_types, " ", [](const NamedType &named) { return named.name; }),
       ", or bytesN for N opaque bytes)");
}

std::string to_string(ElementType type) {
  for (const NamedType &named : named_types)
    if (type == named.type)
      return std::string(named.name);
  return "bytes" + std::to_string(type.bytes);
}

} // namespace reaxis::core
