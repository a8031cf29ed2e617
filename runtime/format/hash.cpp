#include "runtime/format/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace reaxis::runtime {

std::string digest(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  std::string text;
  for (const unsigned char byte : hash.digest)
    for (const int digit : {byte >> 4, byte & 15})
      text += "0123456789abcdef"[digit];
  return text;
}

} // namespace reaxis::runtime
