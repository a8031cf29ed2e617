// The arrays that a command line gives for the operands of a request.

#pragma once

#include <reaxis/reaxis.hpp>

#include <list>

namespace reaxis::cli {

class OperandFiles {
public:
  /// Each argument is `NAME=FILE.npy`. Real numbers of any type and order become what `request`
  /// needs.
  OperandFiles(std::span<const std::string> arguments, const Request &request,
               const std::string &output);

  std::span<const Operand> operands() const { return operands_; }

private:
  struct Array {
    std::string name;
    std::vector<int64_t> shape;
    std::vector<std::byte> bytes;
  };

  std::list<Array> arrays_;
  std::vector<Operand> operands_;
};

} // namespace reaxis::cli
