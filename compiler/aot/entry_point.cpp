#include "compiler/aot/entry_point.h"

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <bit>

namespace reaxis::compiler {
namespace {

using core::concat;

/// The instructions of one of the functions of `entry`, whose arguments `%extent0`, `%extent1`...
/// are the symbols. It serves as the values of core::bind.
class Body {
public:
  using Condition = std::string;
  using Address = std::string;
  using FactorList = std::string;

  explicit Body(const EntryPoint &entry) : entry_(entry) {}

  Condition are_positive(uint64_t symbols) {
    std::string all = "true";
    for (; symbols != 0; symbols &= symbols - 1)
      all = value("and i1 ", all, ", ",
                  value("icmp sgt i64 %extent", std::countr_zero(symbols), ", 0"));
    return all;
  }
  Address source() { return lowest_address("%src", entry_.request.input()); }
  Address destination() { return lowest_address("%dst", entry_.request.output()); }
  Address workspace(core::BufferId id) { return offset("%workspace", workspace_bytes(id)); }
  FactorList factors(const core::Stage &stage) {
    std::vector<std::string> parts;
    for (const std::complex<double> factor : stage.factors.values)
      for (const double part : {factor.real(), factor.imag()})
        parts.push_back(concat("bitcast (i64 ", std::bit_cast<int64_t>(part), " to double)"));
    return array("double", parts);
  }

  /// Of the workspaces before the buffer `end`, which lie end to end.
  std::string workspace_bytes(core::BufferId end) {
    std::string total = "0";
    for (const core::Buffer &buffer : std::span(entry_.program.buffers).first(end))
      if (buffer.role == core::Buffer::Role::workspace)
        total = value("add i64 ", total, ", ",
                      value("select i1 ", are_positive(buffer.bytes.symbols), ", i64 ",
                            size(buffer.bytes), ", i64 0"));
    return total;
  }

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
    std::string address = concat("%v", next_value_++);
    text_.insert(0, concat(address, " = alloca ", type, ", i64 ", elements.size(), '\n'));
    for (size_t index = 0; index < elements.size(); ++index)
      add("store ", type, " ", elements[index], ", ptr ",
          value("getelementptr ", type, ", ptr ", address, ", i64 ", index));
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
  std::string exchange_float_mode(const core::Target &target, const std::string &mode) {
    if (target.is_aarch64())
      return value(R"(call i64 asm sideeffect "mrs $0, fpcr\0Amsr fpcr, $1", )",
                   R"("=&r,r,~{memory}"(i64 )", mode, ")");
    const std::string before = array("i32", {"0"}), wanted = array("i32", {mode});
    add(R"(call void asm sideeffect "stmxcsr $0\0Aldmxcsr $1", "=*m,*m,~{memory}"()",
        "ptr elementtype(i32) ", before, ", ptr elementtype(i32) ", wanted, ")");
    return value("load i32, ptr ", before);
  }

  const std::string &text() const { return text_; }

private:
  const EntryPoint &entry_;
  std::string text_;
  int next_value_ = 0;
};

std::vector<std::string> extent_names(const EntryPoint &entry) {
  std::vector<std::string> names(entry.request.symbol_count());
  for (size_t index = 0; index < names.size(); ++index)
    names[index] = concat("%extent", index);
  return names;
}

/// Runs tasks `[first, end)` of each stage, and returns how many the last one has.
std::string write_stages(const EntryPoint &entry, std::span<const std::string> kernels,
                         const core::Target &target, std::string_view first, std::string_view end) {
  Body body(entry);
  const std::string extents = body.array("i64", extent_names(entry));
  const std::string default_mode = target.is_aarch64() ? "0" : "u0x1f80";
  const std::string task_count = body.array("i64", {"0"});
  for (size_t index = 0; index < kernels.size(); ++index) {
    const auto [has_elements, src, dst, factors] = core::bind(entry.program, index, body);
    const std::string params = body.array("ptr", {extents, factors});
    body.add("br i1 ", has_elements, ", label %run", index, ", label %done", index, "\nrun", index,
             ":");
    const bool does_arithmetic = entry.program.stages[index].problem.epilogue.has_value();
    const std::string callers_mode =
        does_arithmetic ? body.exchange_float_mode(target, default_mode) : "";
    body.add("store i64 ",
             body.value("call i64 @", kernels[index], "(ptr ", src, ", ptr ", dst, ", ptr ", params,
                        ", i64 ", first, ", i64 ", end, ")"),
             ", ptr ", task_count);
    if (does_arithmetic)
      body.exchange_float_mode(target, callers_mode);
    body.add("br label %done", index, "\ndone", index, ":");
  }
  body.add("ret i64 ", body.value("load i64, ptr ", task_count));
  return body.text();
}

std::string write_workspace_bytes(const EntryPoint &entry) {
  Body body(entry);
  body.add("ret i64 ", body.workspace_bytes(entry.program.buffers.size()));
  return body.text();
}

} // namespace

std::string write_entry_point(const EntryPoint &entry, std::span<const std::string> kernels,
                              const core::Target &target) {
  const std::string extents =
      core::join(extent_names(entry), ", ", [](const std::string &name) { return "i64 " + name; });
  const std::string arguments = concat("ptr %src, ptr %dst", extents.empty() ? "" : ", ", extents,
                                       entry.has_workspace() ? ", ptr %workspace" : "");
  const std::string run_all = entry.name + ".all";

  std::string text =
      concat("define internal i64 @", run_all, "(", arguments, ") alwaysinline {\n",
             write_stages(entry, kernels, target, "0", std::to_string(core::all_tasks)), "}\n",
             "define void @", entry.name, "(", arguments, ") {\ncall i64 @", run_all, "(",
             arguments, ")\nret void\n}\n");
  if (entry.has_tasks())
    text += concat("define i64 @", entry.name, "_tasks(", arguments, ", i64 %first, i64 %end) {\n",
                   write_stages(entry, kernels, target, "%first", "%end"), "}\n");
  if (entry.has_workspace())
    text += concat("define i64 @", entry.name, "_workspace_bytes(", extents, ") {\n",
                   write_workspace_bytes(entry), "}\n");
  return text;
}

} // namespace reaxis::compiler
