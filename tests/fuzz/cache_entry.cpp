#include "runtime/format/cache_entry.h"
#include "runtime/format/hash.h"
#include "tests/fuzz/fuzzer.h"

using namespace reaxis::runtime;

void fuzz(std::string_view input) {
  if (input.starts_with("reaxis tuning")) {
    const auto winner = decode_tuning_record(input);
    return require("a tuning record reads back",
                   [&] { return decode_tuning_record(encode_tuning_record(winner)) == winner; });
  }
  // Only a matching checksum lets an input get any further.
  const KernelEntry entry =
      decode_kernel_entry(std::string(input) + (input.starts_with("reaxis") ? digest(input) : ""));
  require("the entry point is in the image",
          [&] { return entry.kernel.entry_offset < entry.kernel.image.size(); });
  require("an entry reads back", [&] {
    const KernelEntry again = decode_kernel_entry(encode_kernel_entry(entry));
    return again.spec == entry.spec && again.kernel.image == entry.kernel.image;
  });
}
