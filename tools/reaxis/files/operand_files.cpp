#include "tools/reaxis/files/operand_files.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/files/npy_file.h"

#include <algorithm>

namespace reaxis::cli {

using core::fail;
using core::Fault;

OperandFiles::OperandFiles(std::span<const std::string> arguments, const std::string &output) {
  for (const std::string &argument : arguments) {
    const size_t mark = argument.find('=');
    if (mark == std::string::npos)
      fail(Fault::input, "--operand: write ", core::quote(argument), " as NAME=FILE.npy");
    const size_t start = argument.starts_with('$') ? 1 : 0;
    const std::string name = argument.substr(start, mark - start);
    if (std::ranges::count(arrays_, name, &Array::name) > 0)
      fail(Fault::input, "--operand: ", core::quote(name), " is given twice");

    measure::InputFile file(argument.substr(mark + 1));
    const NpyArray held = read_npy(file, {&output, 1});
    const core::ElementType element = held.type.element;
    if (element.is_opaque() || element.is_complex())
      fail(Fault::type, file.name(), " must hold real numbers, as the operand $", name);
    std::string data(held.data);
    if (held.type.is_big_endian)
      make_little_endian(data, element);
    const std::optional<core::Strides> strides = held.strides_bytes();
    const Tensor src{data.data(), REAXIS_DTYPE(element.kind, element.bytes), held.shape.size(),
                     held.shape.data(), strides ? strides->data() : nullptr};
    const auto convert = [&](auto &numbers, DType dtype) {
      numbers.resize(data.size() / element.bytes);
      Plan(Request(src).cast(dtype), {.backend = Backend::generic})(
          src, {numbers.data(), dtype, src.rank, src.shape, nullptr});
    };
    Array &array = arrays_.emplace_back(Array{name, held.shape});
    convert(array.doubles, REAXIS_F64);
    convert(array.singles, REAXIS_F32);
  }
}

std::vector<Operand> OperandFiles::for_request(const Request &request) {
  std::vector<Operand> operands;
  for (const OperandInfo &wanted : request.operands()) {
    const auto array = std::ranges::find(arrays_, wanted.name, &Array::name);
    if (array == arrays_.end())
      fail(Fault::input, "the operand $", wanted.name, " is missing; give it as --operand ",
           wanted.name, "=FILE.npy");
    array->is_used = true;
    void *data = wanted.dtype == REAXIS_F32 ? static_cast<void *>(array->singles.data())
                                            : array->doubles.data();
    operands.push_back({array->name.c_str(),
                        {data, wanted.dtype, array->shape.size(), array->shape.data(), nullptr}});
  }
  return operands;
}

void OperandFiles::check_all_used() const {
  for (const Array &array : arrays_)
    if (!array.is_used)
      fail(Fault::input, "--operand: ", core::quote(array.name), " is not in the request");
}

} // namespace reaxis::cli
