#include "tools/reaxis/operand_files.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "tools/reaxis/npy_file.h"

#include <algorithm>

namespace reaxis::cli {

using core::fail;
using core::Fault;

OperandFiles::OperandFiles(std::span<const std::string> arguments, const Request &request,
                           const std::string &output) {
  const std::vector<OperandInfo> wanted = request.operands();
  for (const std::string &argument : arguments) {
    const size_t mark = argument.find('=');
    if (mark == std::string::npos)
      fail(Fault::input, "--operand: write ", core::quote(argument), " as NAME=FILE.npy");
    const size_t start = argument.starts_with('$') ? 1 : 0;
    const std::string name = argument.substr(start, mark - start);
    const auto operand = std::ranges::find(wanted, name, &OperandInfo::name);
    if (operand == wanted.end() || std::ranges::count(arrays_, name, &Array::name) > 0)
      fail(Fault::input, "--operand: ", core::quote(name),
           operand == wanted.end() ? " is not in the request" : " is given twice");

    measure::InputFile file(argument.substr(mark + 1));
    const NpyArray held = read_npy(file, {&output, 1});
    const core::ElementType element = held.type.element;
    if (element.is_opaque() || element.is_complex())
      fail(Fault::type, file.name(), " must hold real numbers, as the operand $", name);
    if (held.type.is_big_endian)
      make_little_endian(file.bytes().subspan(held.data_offset_bytes, held.data_bytes), element);
    Array &array = arrays_.emplace_back(Array{name, held.shape});
    array.bytes.resize(core::Layout(REAXIS_DTYPE_BYTES(operand->dtype), held.shape).total_bytes());
    const Tensor dst{array.bytes.data(), operand->dtype, array.shape.size(), array.shape.data(),
                     nullptr};
    const std::optional<core::Strides> strides = held.strides_bytes();
    const Tensor src{const_cast<char *>(held.data.data()),
                     REAXIS_DTYPE(element.kind, element.bytes), dst.rank, dst.shape,
                     strides ? strides->data() : nullptr};
    Plan(Request(src).cast(dst.dtype), {.backend = Backend::generic})(src, dst);
    operands_.push_back({array.name.c_str(), dst});
  }
}

} // namespace reaxis::cli
