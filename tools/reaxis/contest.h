// What `reaxis replay` compares: the code in a file, a reference, and a rival to time it against.

#pragma once

#include "tools/workbench/function.h"

#include <functional>

namespace reaxis::cli {

/// Takes the lowest address of each input and then of each output.
using Contestant = std::function<void(std::span<const workbench::TensorView>)>;

struct Contest {
  std::vector<core::TensorType> inputs, outputs;
  Contestant file, reference, rival;
  std::string reference_name, rival_name;
};

/// `text`, at any level, against the generic kernel and the JIT's own for `request`.
Contest contest_for_request(const std::string &text, const workbench::FunctionOptions &options,
                            const core::Request &request, std::span<const int64_t> extents);

/// The function on tensors in `text` against its own reference lowering.
Contest contest_for_function(const std::string &text, const workbench::FunctionOptions &options,
                             std::span<const int64_t> indices);

} // namespace reaxis::cli
