// Halide's own printer writes IR, such as `uint32(x)`, which a C++ compiler does not take. This one
// overrides the nodes where the two differ, among those that an epilogue is made of.

#include "compiler/backends/halide/module/module.h"

#include <map>
#include <sstream>

namespace reaxis::compiler::halide {

namespace {

namespace ir = Halide::Internal;

std::string cpp_type(Halide::Type type) {
  if (type.is_float())
    return type.bits() == 16 ? "float16_t" : type.bits() == 32 ? "float" : "double";
  return (type.is_int() ? "int" : "uint") + std::to_string(type.bits()) + "_t";
}

/// Halide adds `$1` to tell apart Funcs of one name, and `_im` for the Func behind an ImageParam.
std::string plain_name(const std::string &name) { return name.substr(0, name.find_first_of("$_")); }

class CppPrinter : public ir::IRPrinter {
public:
  using IRPrinter::IRPrinter;

private:
  using IRPrinter::visit;

  template <typename Number>
  void write_constant(Halide::Type type, Number value) {
    stream << "Expr(" << cpp_type(type) << "(" << value << "))";
  }
  void visit(const ir::IntImm *op) override { write_constant(op->type, op->value); }
  void visit(const ir::UIntImm *op) override {
    stream << std::showbase << (op->value > 64 ? std::hex : std::dec);
    write_constant(op->type, op->value);
    stream << std::dec;
  }
  void visit(const ir::FloatImm *op) override {
    stream << std::hexfloat;
    write_constant(op->type, op->value);
  }
  void visit(const ir::Variable *op) override { stream << op->name; }

  void write_call(const std::string &name, const std::vector<Halide::Expr> &arguments) {
    stream << name << "(";
    print_list(arguments);
    stream << ")";
  }
  void visit(const ir::Cast *op) override {
    write_call("cast<" + cpp_type(op->type) + ">", {op->value});
  }
#if HALIDE_VERSION_MAJOR >= 15
  void visit(const ir::Reinterpret *op) override {
    write_call("reinterpret<" + cpp_type(op->type) + ">", {op->value});
  }
#endif

  void visit(const ir::Call *op) override {
    static const std::map<std::string, std::string> operators = {
        {"bitwise_and", " & "}, {"bitwise_or", " | "},   {"bitwise_xor", " ^ "},
        {"shift_left", " << "}, {"shift_right", " >> "},
    };
    if (const auto found = operators.find(op->name); found != operators.end()) {
      stream << "(";
      print(op->args[0]);
      stream << found->second;
      print(op->args[1]);
      stream << ")";
    } else if (op->name == "bitwise_not") {
      write_call("~", op->args);
    } else if (op->name == "memoize_expr") {
      write_call("memoize_tag", op->args);
    } else if (op->name == "reinterpret") {
      write_call("reinterpret<" + cpp_type(op->type) + ">", op->args);
    } else if (op->name == "mux") {
      stream << "mux(" << part_var << ", {";
      print_list({op->args.begin() + 1, op->args.end()});
      stream << "})";
    } else {
      write_call(plain_name(op->name), op->args);
    }
  }
};

} // namespace

std::string write_assignment(const std::string &place, const Halide::Expr &value) {
  std::ostringstream text;
  const auto write = [&](const std::string &left, const Halide::Expr &right) {
    text << left << " = ";
    CppPrinter(text).print_no_parens(right);
    text << ";\n";
  };
  Halide::Expr rest = ir::common_subexpression_elimination(value);
  while (const auto *let = rest.as<ir::Let>()) {
    write("Expr " + let->name, let->value);
    rest = Halide::Expr(let->body);
  }
  write(place, rest);
  return text.str();
}

} // namespace reaxis::compiler::halide
