// The arrays that a command line gives for the operands of its requests.

#pragma once

#include <reaxis/reaxis.hpp>

#include <list>

namespace reaxis::cli {

class OperandFiles {
public:
  /// Each argument is `NAME=FILE.npy`, with real numbers of any type and order.
  OperandFiles(std::span<const std::string> arguments, const std::string &output);

  /// Those that `request` names, in the types that it needs. They last as long as this.
  std::vector<Operand> for_request(const Request &request);
  /// Throws if no request has named one.
  void check_all_used() const;

private:
  struct Array {
    std::string name;
    std::vector<int64_t> shape;
    std::vector<double> doubles;
    std::vector<float> singles;
    bool is_used = false;
  };

  std::list<Array> arrays_;
};

} // namespace reaxis::cli
