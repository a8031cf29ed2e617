#include "runtime/core/support/characters.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <iomanip>
#include <locale>

namespace reaxis::core {
namespace {

struct Character {
  std::string_view bytes;
  char32_t code; ///< 0 for a byte that is not UTF-8.
};

/// Removes the first character from `text`, which is not empty.
Character take_character(std::string_view &text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto *begin = reinterpret_cast<const char8_t *>(text.data());
  const char8_t *end = begin;
  char32_t code = 0, *codes_end = nullptr;
  std::mbstate_t state{};
  std::use_facet<Decoder>(std::locale::classic())
      .in(state, begin, begin + text.size(), end, &code, &code + 1, codes_end);
  // It lets half of a UTF-16 pair pass, which no reader of a message would.
  if (code >= 0xd800 && code <= 0xdfff) {
    code = 0;
    end = begin;
  }
  const std::string_view bytes = text.substr(0, std::max<size_t>(end - begin, 1));
  text.remove_prefix(bytes.size());
  return {bytes, code};
}

struct Lookalikes {
  std::u32string_view codes;
  std::string_view plain;
};

constexpr Lookalikes lookalikes[] = {
    {U"\u0085\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b\u200e"
     U"\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff",
     " "},
    {U"−‐‑‒–—－", "-"},
    {U"“”„«»＂", "\""},
    {U"‘’‚＇", "'"},
    {U"→⟶", "->"},
    {U"…", "..."},
    {U"，、", ","},
    {U"（", "("},
    {U"）", ")"},
    {U"［【", "["},
    {U"］】", "]"},
    {U"｛", "{"},
    {U"｝", "}"},
    {U"？", "?"},
    {U"＝", "="},
    {U"＞", ">"},
};

std::string_view plain_form(Character character) {
  for (const auto &[codes, plain] : lookalikes)
    if (codes.find(character.code) != codes.npos)
      return plain;
  return character.bytes;
}

/// Controls, odd spaces, and the marks that join letters or turn the direction of a line.
bool is_invisible(char32_t code) {
  constexpr std::pair<char32_t, char32_t> ranges[] = {
      {0x80, 0xa0},     {0xad, 0xad},     {0x61c, 0x61c},   {0x2000, 0x200f},
      {0x2028, 0x202f}, {0x205f, 0x206f}, {0x3000, 0x3000}, {0xfeff, 0xfeff}};
  return std::ranges::any_of(
      ranges, [&](auto range) { return code >= range.first && code <= range.second; });
}

std::string visible_form(Character character) {
  const auto escaped = [](const char *prefix, int digits, uint32_t number) {
    return concat(prefix, std::hex, std::setw(digits), std::setfill('0'), number);
  };
  if (character.code >= '\t' && character.code <= '\r')
    return " ";
  if (character.code < ' ' || character.code == 0x7f)
    return escaped("\\x", 2, uint8_t(character.bytes.front()));
  return is_invisible(character.code) ? escaped("\\u", 4, character.code)
                                      : std::string(character.bytes);
}

} // namespace

std::string with_plain_punctuation(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }))
    return std::string(text);
  std::string plain;
  while (!text.empty())
    plain += plain_form(take_character(text));
  return plain;
}

size_t typed_offset(std::string_view text, size_t plain_offset) {
  std::string_view rest = text;
  for (size_t offset = 0; offset < plain_offset && !rest.empty();)
    offset += plain_form(take_character(rest)).size();
  return text.size() - rest.size();
}

size_t character_count(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count)
    take_character(text);
  return count;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char &c : lower)
    if (c >= 'A' && c <= 'Z')
      c += 'a' - 'A';
  return lower;
}

std::string quote(std::string_view text) {
  constexpr int longest = 48;
  std::string shown;
  for (int count = 0; count < longest && !text.empty(); ++count)
    shown += visible_form(take_character(text));
  return "'" + shown + (text.empty() ? "'" : "...'");
}

} // namespace reaxis::core
