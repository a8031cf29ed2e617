#include "runtime/format/record.h"

#include "runtime/core/support/error.h"

#include <algorithm>
#include <charconv>

namespace reaxis::runtime {
namespace {

using core::Fault;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string_view take_line(std::string_view &rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return trimmed(line);
}

} // namespace

const std::string &Record::text(std::string_view name) const {
  for (const auto &field : fields)
    if (field.first == name)
      return field.second;
  core::fail(Fault::input, "the field '", name, "' is missing");
}

std::vector<std::string> Record::texts(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto &field : fields)
    if (field.first == name)
      values.push_back(field.second);
  return values;
}

int64_t Record::number(std::string_view name) const {
  const std::string &digits = text(name);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || value < 0)
    core::fail(Fault::input, "the field '", name, "' is not a count");
  return value;
}

Record parse_record(std::string_view bytes) {
  Record record{std::string(take_line(bytes))};
  for (std::string_view line = take_line(bytes); !line.empty(); line = take_line(bytes)) {
    const size_t colon = line.find(':');
    if (colon == line.npos)
      core::fail(Fault::input, "line ", record.fields.size() + 2, " is not 'name: value'");
    record.fields.emplace_back(line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
  record.payload = bytes;
  return record;
}

std::string to_string(const Record &record) {
  std::string bytes = record.title + '\n';
  for (const auto &[name, value] : record.fields) {
    bytes.append(name).append(": ");
    std::ranges::replace_copy(value, std::back_inserter(bytes), '\n', ' ');
    bytes += '\n';
  }
  return record.payload.empty() ? bytes : bytes + '\n' + record.payload;
}

void add_spec(Record &record, const core::KernelSpec &spec) {
  record.fields.insert(record.fields.end(), {{"problem", to_string(spec.problem)},
                                             {"target", to_string(spec.target)},
                                             {"backend", to_string(spec.backend)},
                                             {"schedule", spec.schedule}});
}

core::KernelSpec read_spec(const Record &record) {
  return {core::parse_problem(record.text("problem")), core::parse_target(record.text("target")),
          core::parse_backend(record.text("backend")), record.text("schedule")};
}

core::Scope read_scope(const Record &record) {
  return core::Scope(std::min(record.number("scope"), int64_t(core::Scope::all)));
}

void add_kernel(Record &record, const core::Kernel &kernel) {
  record.fields.insert(record.fields.end(), {{"made-by", to_string(kernel.backend)},
                                             {"follows", kernel.schedule},
                                             {"entry", std::to_string(kernel.entry_offset)},
                                             {"stack", std::to_string(kernel.stack_bytes)},
                                             {"scope", std::to_string(int(kernel.scope))}});
  for (const std::string &schedule : kernel.alternatives)
    record.fields.emplace_back("alternative", schedule);
  record.payload.assign(reinterpret_cast<const char *>(kernel.image.data()), kernel.image.size());
}

core::Kernel read_kernel(const Record &record) {
  const auto image = std::as_bytes(std::span(record.payload));
  core::Kernel kernel{core::parse_backend(record.text("made-by")),
                      record.text("follows"),
                      {image.begin(), image.end()},
                      uint64_t(record.number("entry")),
                      uint64_t(record.number("stack")),
                      record.texts("alternative"),
                      read_scope(record)};
  if (kernel.entry_offset >= image.size())
    core::fail(Fault::input, "the entry point lies outside the image");
  return kernel;
}

} // namespace reaxis::runtime
