#include "compiler/aot/entry_point.h"

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <bit>

namespace reaxis::compiler {
namespace {

using core::concat;

std::string constant_name(const EntryPoint &entry, core::BufferId id) {
  return concat('@', entry.name, ".constant", id);
}

/// The instructions of one of the functions of `entry`. It serves as the values of core::bind, and
/// as the numbers of a core::Formula.
class Body {
public:
  using Condition = std::string;
  using Address = std::string;
  using ExtentList = std::string;
  using FactorList = std::string;
  using AddressList = std::string;

  explicit Body(const EntryPoint &entry) : entry_(entry) {
    const core::Symbols &symbols = entry.request.symbols();
    for (int index = 0; index < symbols.given_count(); ++index)
      symbols_.push_back(concat("%extent", index));
    for (const core::Formula &derived : symbols.derived())
      symbols_.push_back(derived.build(*this));
    for (int index = 0; index < entry.request.call_stride_count(); ++index)
      symbols_.push_back(concat("%stride", index));
  }

  /// Whether the request takes the extents that it is given.
  Condition are_valid() { return all_exceed(entry_.slacks(), -1); }
  Condition are_positive(std::span<const core::Formula> formulas) {
    return all_exceed(formulas, 0);
  }
  static Address source() { return "%src"; }
  static Address destination() { return "%dst"; }
  Address workspace(core::BufferId id) { return offset("%workspace", workspace_bytes(id)); }
  Address constant(core::BufferId id) const { return constant_name(entry_, id); }
  static Address operand(size_t index) { return concat("%operand", index); }
  Address advance(const Address &address, const core::Formula &bytes) {
    return bytes == 0 ? address : offset(address, bytes.build(*this));
  }
  ExtentList extents(const core::Stage &stage) {
    std::vector<std::string> own(stage.extents.size());
    std::ranges::transform(stage.extents, own.begin(),
                           [&](const core::Formula &extent) { return extent.build(*this); });
    return array("i64", own.empty() ? symbols_ : own);
  }
  AddressList addresses(std::span<const core::Place> places, const auto &address_of) {
    std::vector<std::string> all(places.size());
    std::ranges::transform(places, all.begin(), address_of);
    return array("ptr", all);
  }
  FactorList factors(const core::Stage &stage) {
    std::vector<std::string> parts;
    for (const double part : exported_factors(stage))
      parts.push_back(concat("bitcast (i64 ", std::bit_cast<int64_t>(part), " to double)"));
    return array("double", parts);
  }

  /// Of the workspaces before the buffer `end`, which lie end to end.
  std::string workspace_bytes(core::BufferId end) {
    std::string total = "0";
    for (const core::Buffer &buffer : std::span(entry_.program.buffers).first(end))
      if (buffer.role == core::Buffer::Role::workspace)
        total = value("add i64 ", total, ", ", buffer.bytes.build(*this));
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
      product = value("mul i64 ", product, ", ", symbols_[std::countr_zero(symbols)]);
    return product;
  }

  std::string apply(core::Formula::Op op, const std::string &left, const std::string &right) {
    using Op = core::Formula::Op;
    if (op == Op::min || op == Op::max)
      return value("select i1 ",
                   value("icmp ", op == Op::min ? "slt" : "sgt", " i64 ", left, ", ", right),
                   ", i64 ", left, ", i64 ", right);
    return value(op == Op::add        ? "add"
                 : op == Op::multiply ? "mul"
                                      : "sdiv",
                 " i64 ", left, ", ", right);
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
  Condition all_exceed(std::span<const core::Formula> formulas, int64_t bound) {
    std::string all = "true";
    for (const core::Formula &formula : formulas)
      all = value("and i1 ", all, ", ", value("icmp sgt i64 ", formula.build(*this), ", ", bound));
    return all;
  }

  const EntryPoint &entry_;
  std::string text_;
  int next_value_ = 0;
  std::vector<std::string> symbols_;
};

/// `, TYPE %NAME0, TYPE %NAME1` and so on.
std::string parameters(std::string_view type, std::string_view name, size_t count) {
  std::string text;
  for (size_t index = 0; index < count; ++index)
    text += concat(", ", type, " %", name, index);
  return text;
}

std::string write_constants(const EntryPoint &entry) {
  std::string text;
  for (core::BufferId id = 0; id < entry.program.buffers.size(); ++id)
    if (const auto &bytes = entry.program.buffers[id].contents; !bytes.empty())
      text += concat(
          constant_name(entry, id), " = private constant [", bytes.size(), " x i8] [",
          core::join(bytes, ", ", [](std::byte byte) { return concat("i8 ", int(int8_t(byte))); }),
          "]\n");
  return text;
}

/// Runs the tasks `[first, end)`, which count on from each stage to the next, and returns how many
/// there are.
std::string write_stages(const EntryPoint &entry, std::span<const std::string> kernels,
                         const core::Target &target, const std::string &first,
                         const std::string &end) {
  Body body(entry);
  const std::string default_mode = target.is_aarch64() ? "0" : "u0x1f80";
  const std::string task_count = body.array("i64", {"0"}), are_valid = body.are_valid();
  for (size_t index = 0; index < kernels.size(); ++index) {
    const auto [has_elements, src, dst, extents, factors, operands] =
        core::bind(entry.program, index, body);
    const std::string params = body.array("ptr", {extents, factors, "null", operands});
    body.add("br i1 ", body.value("and i1 ", are_valid, ", ", has_elements), ", label %run", index,
             ", label %done", index, "\nrun", index, ":");
    const bool does_arithmetic = entry.program.stages[index].problem.epilogue.has_value();
    const std::string callers_mode =
        does_arithmetic ? body.exchange_float_mode(target, default_mode) : "";
    const std::string before = body.value("load i64, ptr ", task_count);
    const auto own = [&](const std::string &task) {
      const bool counts_on = index > 0 && entry.has_tasks();
      return counts_on ? body.value("sub i64 ", body.apply(core::Formula::Op::max, task, before),
                                    ", ", before)
                       : task;
    };
    const std::string own_first = own(first), own_end = own(end);
    const std::string count =
        body.value("call i64 @", kernels[index], "(ptr ", src, ", ptr ", dst, ", ptr ", params,
                   ", i64 ", own_first, ", i64 ", own_end, ")");
    body.add("store i64 ", body.value("add i64 ", before, ", ", count), ", ptr ", task_count);
    if (does_arithmetic)
      body.exchange_float_mode(target, callers_mode);
    body.add("br label %done", index, "\ndone", index, ":");
  }
  body.add("ret i64 ", body.value("load i64, ptr ", task_count));
  return body.text();
}

std::string write_workspace_bytes(const EntryPoint &entry) {
  Body body(entry);
  const std::string bytes = body.workspace_bytes(entry.program.buffers.size());
  body.add("ret i64 ", body.value("select i1 ", body.are_valid(), ", i64 ", bytes, ", i64 0"));
  return body.text();
}

} // namespace

std::vector<core::Formula> EntryPoint::slacks() const {
  const core::Symbols &symbols = request.symbols();
  std::vector<core::Formula> all(symbols.given_count());
  for (int index = 0; index < symbols.given_count(); ++index)
    all[index] = core::Size::symbol(index);
  for (const core::Symbols::Demand &demand : symbols.demands())
    all.push_back(demand.slack);
  return all;
}

std::vector<double> exported_factors(const core::Stage &stage) {
  std::vector<double> parts;
  for (const std::complex<double> factor : stage.factors.values)
    parts.insert(parts.end(), {factor.real(), factor.imag()});
  if (stage.problem.accumulates())
    parts.insert(parts.end(), {1, 0});
  return parts;
}

std::string write_entry_point(const EntryPoint &entry, std::span<const std::string> kernels,
                              const core::Target &target) {
  const std::string extents = parameters("i64", "extent", entry.request.symbol_count());
  const std::string arguments = concat(
      "ptr %src, ptr %dst", extents, parameters("i64", "stride", entry.request.call_stride_count()),
      parameters("ptr", "operand", list_operands(entry.request).size()),
      entry.has_workspace() ? ", ptr %workspace" : "");
  const std::string run_all = entry.name + ".all";

  std::string text =
      concat(write_constants(entry), "define internal i64 @", run_all, "(", arguments,
             ") alwaysinline {\n",
             write_stages(entry, kernels, target, "0", std::to_string(core::all_tasks)), "}\n",
             "define void @", entry.name, "(", arguments, ") {\ncall i64 @", run_all, "(",
             arguments, ")\nret void\n}\n");
  if (entry.has_tasks())
    text += concat("define i64 @", entry.name, "_tasks(", arguments, ", i64 %first, i64 %end) {\n",
                   write_stages(entry, kernels, target, "%first", "%end"), "}\n");
  if (entry.has_workspace())
    text += concat("define i64 @", entry.name, "_workspace_bytes(",
                   extents.empty() ? "" : extents.substr(2), ") {\n", write_workspace_bytes(entry),
                   "}\n");
  return text;
}

} // namespace reaxis::compiler
