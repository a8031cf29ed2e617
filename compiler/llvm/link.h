// Links an object into the flat image of a Kernel.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reaxis::compiler {

/// Code and constants that run, read-only, from any page-aligned address.
struct Image {
  std::vector<std::byte> bytes;
  uint64_t entry_offset = 0;
};

/// Functions that have been linked already, by name.
using Library = std::map<std::string, const Image *, std::less<>>;

/// Keeps what the function `entry` reaches in an ELF object of any supported architecture, and in
/// `library`. An undefined symbol, writable data or an absolute address is an error that names it.
Image link_image(std::span<const std::byte> object, std::string_view entry,
                 const Library &library = {});

} // namespace reaxis::compiler
