// The one syntax of cache entries, tuning records and the worker's messages: a title line, lines of
// `name: value`, and optionally an empty line followed by a payload of any bytes.

#pragma once

#include "runtime/core/kernel/kernel.h"

namespace reaxis::runtime {

struct Record {
  std::string title;
  std::vector<std::pair<std::string, std::string>> fields;
  std::string payload;

  /// Both throw if the field is missing or malformed.
  const std::string &text(std::string_view name) const;
  int64_t number(std::string_view name) const;
  /// Of a field that may come any number of times.
  std::vector<std::string> texts(std::string_view name) const;
};

Record parse_record(std::string_view bytes);
/// A line break inside a value becomes a space.
std::string to_string(const Record &record);

void add_spec(Record &record, const core::KernelSpec &spec);
core::KernelSpec read_spec(const Record &record);
/// The image becomes the payload.
core::Scope read_scope(const Record &record);
void add_kernel(Record &record, const core::Kernel &kernel);
core::Kernel read_kernel(const Record &record);

} // namespace reaxis::runtime
