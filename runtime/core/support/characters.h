// UTF-8 text as people type it, and as messages show it.

#pragma once

#include <string>
#include <string_view>

namespace reaxis::core {

/// `text` with ASCII in place of the spaces, dashes, quotes, arrows and full-width punctuation that
/// editors and keyboards put for it.
std::string with_plain_punctuation(std::string_view text);

/// The offset in `text` of what lies at `plain_offset` in `with_plain_punctuation(text)`.
size_t typed_offset(std::string_view text, size_t plain_offset);

size_t character_count(std::string_view text);

/// `text` in ASCII lower case.
std::string lower_case(std::string_view text);

/// `text` in quotes for a message: shortened, valid UTF-8, and with nothing invisible in it.
std::string quote(std::string_view text);

} // namespace reaxis::core
