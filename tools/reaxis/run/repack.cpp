#include "tools/reaxis/run/repack.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/files/output_file.h"
#include "tools/reaxis/files/safetensors.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/run/rules.h"
#include "tools/reaxis/status_line.h"

#include <algorithm>
#include <iostream>
#include <list>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

struct Safetensors {
  SafetensorsHeader header;
  std::string_view data;
};

Safetensors read_safetensors(measure::InputFile &file) {
  const size_t offset =
      file.naming(safetensors_data_offset, file.first(safetensors_preamble_bytes));
  SafetensorsHeader header = file.naming(parse_safetensors_header, file.first(offset));
  const size_t end = offset + header.data_bytes();
  const std::string_view bytes = file.mapped(end + 1);
  if (bytes.size() < end)
    fail(Fault::input, file.name(), ": the file is truncated: it has ", bytes.size(),
         " bytes, and its tensors end at ", end);
  if (bytes.size() > end)
    fail(Fault::input, file.name(), ": more follows byte ", end, ", where its tensors end");
  return {std::move(header), bytes.substr(offset)};
}

/// A tensor of the output.
struct Part {
  StoredTensor stored;
  std::string_view source;
  std::optional<Job> job; ///< Absent if it passes through.

  /// A file's widest elements go first, so that all are aligned.
  int64_t width() const {
    return safetensors_element(stored.dtype).value_or(core::ElementType()).bytes;
  }
};

void describe_result(const Job &job, StoredTensor &stored) {
  stored.shape = job.shape();
  stored.bytes = job.bytes();
  if (job.keeps_dtype())
    return;
  // PyTorch takes 4-bit floats only in pairs along the last axis.
  const bool is_unpaired =
      job.element().is_half_byte() && (stored.shape.empty() || stored.shape.back() % 2 != 0);
  if (const auto dtype = safetensors_dtype(job.element()); dtype && !is_unpaired) {
    stored.dtype = *dtype;
  } else if (job.element().is_half_byte()) {
    stored.dtype = "U8";
    if (is_unpaired)
      stored.shape = {int64_t(stored.bytes)};
    else
      stored.shape.back() /= 2;
  } else {
    fail(Fault::type, "safetensors has no dtype for ", to_string(job.element()));
  }
}

void apply_rule(const RunArguments &arguments, const Rule &rule, OperandFiles &operands,
                Part &part) {
  StoredTensor &stored = part.stored;
  const auto rethrow = [&](Fault fault, const char *message) {
    fail(fault, rule.place, ": for ", core::quote(stored.name), ", which is ",
         core::quote(stored.dtype), ": ", message);
  };
  if (arguments.verbose)
    std::cerr << core::quote(stored.name) << " follows " << rule.place << '\n';
  try {
    const std::optional<core::ElementType> element = safetensors_element(stored.dtype);
    if (!element)
      fail(Fault::type, "Reaxis has no type for the dtype ", core::quote(stored.dtype));
    part.job.emplace(
        arguments, rule.request,
        HeldArray{
            .name = "the tensor", .element = *element, .shape = stored.shape, .data = part.source},
        operands);
    const core::ElementType read = part.job->input_element();
    if (read != *element && !read.is_opaque() && !(read.is_half_byte() && element->is_integer()))
      fail(Fault::type, "it cannot be read as ", to_string(read));
    describe_result(*part.job, stored);
  } catch (const core::Error &error) {
    rethrow(error.fault(), error.what());
  } catch (const Error &error) {
    rethrow(error.status() < REAXIS_ERROR_UNAVAILABLE ? Fault::input : Fault::unavailable,
            error.what());
  }
}

/// Plans everything, so that a bad rule is found before anything is written.
std::list<Part> plan_parts(const RunArguments &arguments, const std::vector<Rule> &rules,
                           const Safetensors &input, OperandFiles &operands) {
  std::list<Part> parts;
  std::vector<bool> is_used(rules.size());
  for (const StoredTensor &tensor : input.header.tensors) {
    Part &part =
        parts.emplace_back(Part{tensor, input.data.substr(tensor.offset_bytes, tensor.bytes)});
    const auto rule =
        std::ranges::find_if(rules, [&](const Rule &each) { return each.matches(tensor.name); });
    if (rule != rules.end()) {
      is_used[rule - rules.begin()] = true;
      apply_rule(arguments, *rule, operands, part);
    }
  }
  // That is no error, since the shards of a model share their rules.
  for (size_t index = 0; index < rules.size(); ++index)
    if (!is_used[index])
      warn(core::concat(rules[index].place, ": ", core::quote(rules[index].pattern),
                        " has no effect: it matches no tensor, or only those of earlier rules"));
  if (std::ranges::count(is_used, false) == 0)
    operands.check_all_used();
  parts.sort([](const Part &left, const Part &right) { return left.width() > right.width(); });
  return parts;
}

} // namespace

void repack(const RunArguments &arguments, measure::InputFile &file) {
  const std::vector<Rule> rules = read_rules(arguments.request);
  const Safetensors input = read_safetensors(file);
  OperandFiles operands(arguments.operands, arguments.output);
  const std::list<Part> parts = plan_parts(arguments, rules, input, operands);

  SafetensorsHeader header{input.header.metadata};
  for (const Part &part : parts) {
    const size_t offset_bytes = header.data_bytes();
    header.tensors.emplace_back(part.stored).offset_bytes = offset_bytes;
  }
  const std::string start = to_bytes(header);
  const auto write = [&](Sink &sink) {
    ProgressBar bar(header.data_bytes());
    sink.write(start);
    for (const Part &part : parts) {
      if (part.job)
        sink.fill(part.stored.bytes, [&](char *output) { part.job->run(output); });
      else
        sink.write(part.source);
      file.release_pages();
      bar.advance(part.stored.bytes);
    }
  };
  write_outputs({{arguments.output, start.size() + header.data_bytes(), write}});
}

} // namespace reaxis::cli
