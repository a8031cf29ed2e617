#include "compiler/aot/entry_point.h"

#include "runtime/core/error.h"
#include "runtime/core/kernel.h"
#include "runtime/core/layout.h"
#include "runtime/core/scanner.h"

#include <bit>

namespace reaxis::compiler {
namespace {

using core::concat;

/// The instructions of a function whose arguments `%extent0`, `%extent1`... are the symbols.
class Body {
public:
  /// Adds an instruction that has a result, and returns the name of that.
  template <typename... Parts>
  std::string value(const Parts &...parts) {
    std::string name = concat("%v", next_value_++);
    add(name, " = ", parts...);
    return name;
  }

  template <typename... Parts>
  void add(const Parts &...parts) {
    text_ += concat(parts..., '\n');
  }

  std::string size(core::Size size) {
    std::string product = std::to_string(size.factor);
    for (uint64_t symbols = size.symbols; symbols != 0; symbols &= symbols - 1)
      product = value("mul i64 ", product, ", %extent", std::countr_zero(symbols));
    return product;
  }

  /// The address of an array on the stack that holds `elements`.
  std::string array(std::string_view type, const std::vector<std::string> &elements) {
    std::string address = value("alloca ", type, ", i64 ", elements.size());
    for (size_t index = 0; index < elements.size(); ++index)
      store(type, elements[index], address, index);
    return address;
  }

  /// Moves `origin`, the element whose indices are all 0, to the lowest address of the tensor.
  std::string lowest_address(std::string origin, const core::TensorType &type) {
    for (size_t axis = 0; type.strides_bytes && axis < type.shape.size(); ++axis) {
      const int64_t stride_bytes = (*type.strides_bytes)[axis];
      if (stride_bytes >= 0)
        continue;
      const std::string last = value("sub i64 ", size(type.shape[axis]), ", 1");
      origin = offset(origin, value("mul i64 ", last, ", ", stride_bytes));
    }
    return origin;
  }

  std::string offset(const std::string &address, const std::string &bytes) {
    return value("getelementptr i8, ptr ", address, ", i64 ", bytes);
  }

  /// Sets the floating-point mode to the value `mode`, and returns what it was.
  std::string exchange_float_mode(core::Isa isa, const std::string &mode) {
    if (isa == core::Isa::aarch64)
      return value(R"(call i64 asm sideeffect "mrs $0, fpcr\0Amsr fpcr, $1", )",
                   R"("=&r,r,~{memory}"(i64 )", mode, ")");
    const std::string before = value("alloca i32"), wanted = array("i32", {mode});
    add(R"(call void asm sideeffect "stmxcsr $0\0Aldmxcsr $1", "=*m,*m,~{memory}"()",
        "ptr elementtype(i32) ", before, ", ptr elementtype(i32) ", wanted, ")");
    return value("load i32, ptr ", before);
  }

  const std::string &text() const { return text_; }

private:
  void store(std::string_view type, const std::string &element, const std::string &array,
             size_t index) {
    const std::string address = value("getelementptr ", type, ", ptr ", array, ", i64 ", index);
    add("store ", type, " ", element, ", ptr ", address);
  }

  std::string text_;
  int next_value_ = 0;
};

std::vector<std::string> extent_names(const EntryPoint &entry) {
  std::vector<std::string> names(entry.request.symbol_count());
  for (size_t index = 0; index < names.size(); ++index)
    names[index] = concat("%extent", index);
  return names;
}

std::string exact_double(double number) {
  return concat("bitcast (i64 ", std::bit_cast<int64_t>(number), " to double)");
}

/// Runs tasks `[first, end)` of each stage, and returns how many the last one has.
std::string write_stages(const EntryPoint &entry, std::span<const std::string> kernels,
                         core::Isa isa, std::string_view first, std::string_view end) {
  Body body;
  std::vector<std::string> factors;
  for (const std::complex<double> factor : entry.stages.factors)
    factors.insert(factors.end(), {exact_double(factor.real()), exact_double(factor.imag())});
  const std::string params =
      body.array("ptr", {body.array("i64", extent_names(entry)), body.array("double", factors)});

  std::string has_elements = "true";
  for (const std::string &extent : extent_names(entry))
    has_elements =
        body.value("and i1 ", has_elements, ", ", body.value("icmp sgt i64 ", extent, ", 0"));
  body.add("br i1 ", has_elements, ", label %run, label %empty\nempty:\nret i64 0\nrun:");

  // In the order of core::Stage::Buffer.
  std::vector<std::string> buffers{body.lowest_address("%src", entry.request.input()),
                                   body.lowest_address("%dst", entry.request.output())};
  for (int index = 0; index < entry.stages.workspace_count; ++index)
    buffers.push_back(body.offset("%workspace", body.size(entry.stages.workspace_bytes * index)));

  const bool does_arithmetic = !kernels.empty() && entry.stages.stages.back().problem.epilogue;
  const std::string default_mode = isa == core::Isa::aarch64 ? "0" : "u0x1f80";
  const std::string callers_mode =
      does_arithmetic ? body.exchange_float_mode(isa, default_mode) : "";

  std::string task_count = "0";
  for (size_t index = 0; index < kernels.size(); ++index) {
    const core::Stage &stage = entry.stages.stages[index];
    task_count = body.value("call i64 @", kernels[index], "(ptr ", buffers[size_t(stage.reads)],
                            ", ptr ", buffers[size_t(stage.writes)], ", ptr ", params, ", i64 ",
                            first, ", i64 ", end, ")");
  }
  if (does_arithmetic)
    body.exchange_float_mode(isa, callers_mode);
  body.add("ret i64 ", task_count);
  return body.text();
}

std::string write_workspace_bytes(const EntryPoint &entry) {
  Body body;
  std::string bytes = body.size(entry.stages.workspace_bytes * entry.stages.workspace_count);
  for (const std::string &extent : extent_names(entry))
    bytes = body.value("select i1 ", body.value("icmp sgt i64 ", extent, ", 0"), ", i64 ", bytes,
                       ", i64 0");
  body.add("ret i64 ", bytes);
  return body.text();
}

} // namespace

std::string write_entry_point(const EntryPoint &entry, std::span<const std::string> kernels,
                              core::Isa isa) {
  const std::string extents =
      core::join(extent_names(entry), ", ", [](const std::string &name) { return "i64 " + name; });
  const std::string arguments = concat("ptr %src, ptr %dst", extents.empty() ? "" : ", ", extents,
                                       entry.has_workspace() ? ", ptr %workspace" : "");
  const std::string run_all = entry.name + ".all";

  std::string text = concat("define internal i64 @", run_all, "(", arguments, ") alwaysinline {\n",
                            write_stages(entry, kernels, isa, "0", std::to_string(core::all_tasks)),
                            "}\n", "define void @", entry.name, "(", arguments, ") {\ncall i64 @",
                            run_all, "(", arguments, ")\nret void\n}\n");
  if (entry.has_tasks())
    text += concat("define i64 @", entry.name, "_tasks(", arguments, ", i64 %first, i64 %end) {\n",
                   write_stages(entry, kernels, isa, "%first", "%end"), "}\n");
  if (entry.has_workspace())
    text += concat("define i64 @", entry.name, "_workspace_bytes(", extents, ") {\n",
                   write_workspace_bytes(entry), "}\n");
  return text;
}

} // namespace reaxis::compiler
