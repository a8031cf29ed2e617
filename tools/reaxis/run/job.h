// One request, planned for one array that a file holds.

#pragma once

#include "tools/reaxis/arguments.h"
#include "tools/reaxis/files/operand_files.h"

namespace reaxis::cli {

struct RunArguments {
  std::string request, input, output;
  std::string input_format = "auto", output_format = "auto";
  Direction direction;
  KernelChoice kernel;
  std::string mode = "block";
  int64_t threads = 0;
  std::vector<std::string> operands;
  bool in_place = false;
  bool verbose = false;
};

struct HeldArray {
  std::string name; ///< For messages.
  core::ElementType element;
  std::vector<int64_t> shape;
  std::optional<core::Strides> strides_bytes;
  bool is_big_endian = false;
  std::string_view data;
  bool keeps_byte_order = true; ///< Whether the output can say that it is big-endian.
};

/// Whether `text` starts as `f32[` does.
bool starts_with_type(std::string_view text);

class Job {
public:
  /// Throws unless `request` suits `array`, so that running has little left to refuse.
  Job(const RunArguments &arguments, const std::string &request, HeldArray array,
      OperandFiles &operands);

  /// Whether it only moves elements, so that they keep their dtype, whatever that is.
  bool keeps_dtype() const { return keeps_dtype_; }
  core::ElementType input_element() const { return input_element_; }
  core::ElementType element() const { return element_; }
  const std::vector<int64_t> &shape() const { return shape_; }
  size_t bytes() const { return bytes_; }

  /// Writes the result, in row-major order.
  void run(char *output) const;

private:
  Job(const RunArguments &arguments, const core::Request &request, HeldArray &&array,
      OperandFiles &operands);

  const RunArguments &arguments_;
  HeldArray array_;
  std::vector<Operand> operands_;
  Plan plan_;
  bool keeps_dtype_;
  core::ElementType input_element_, element_;
  std::vector<int64_t> input_shape_, shape_;
  size_t bytes_;
};

} // namespace reaxis::cli
