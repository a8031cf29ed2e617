#include "compiler/backends/halide/listing.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <array>
#include <functional>
#include <set>

namespace reaxis::compiler::halide {

namespace {

using core::concat;
using Kind = Directive::Kind;

// In the order of the enumerators.
constexpr std::array func_names = {"input", "input.in()", "previous", "dst"};

std::string indent(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (character != '\n' && (result.empty() || result.back() == '\n'))
      result += "  ";
    result += character;
  }
  return result;
}

std::string coordinates(const Buffer &buffer) {
  return core::join(buffer.dimensions, ", ", std::mem_fn(&Dimension::var));
}

std::string declare(const std::string &name, const Buffer &buffer) {
  return concat("ImageParam ", name, "(UInt(", 8 * buffer.unit_bytes, "), ",
                buffer.dimensions.size(), ", \"", name, "\");\n");
}

std::string declare_vars(const Pipeline &pipeline) {
  std::set<std::string> vars;
  for (const Buffer *buffer : {&pipeline.src, &pipeline.dst})
    for (const Dimension &dimension : buffer->dimensions)
      vars.insert(dimension.var);
  for (const Directive &directive : pipeline.directives)
    vars.insert(directive.vars.begin(), directive.vars.end());
  vars.erase(std::string(outermost_var));
  const auto construct = [](const std::string &var) { return concat(var, "(\"", var, "\")"); };
  return vars.empty() ? "" : concat("Var ", core::join(vars, ", ", construct), ";\n");
}

std::string define_input(const Buffer &src) {
  std::vector<std::string> at;
  at.reserve(src.dimensions.size());
  for (const Dimension &dimension : src.dimensions)
    at.push_back(dimension.is_reversed ? concat("src.dim(", at.size(), ").max() - ", dimension.var)
                                       : dimension.var);
  return concat("input(", coordinates(src), ") = src(", core::join(at, ", ", std::identity()),
                ");\n");
}

std::string constrain(const std::string &image, const Buffer &buffer) {
  std::string text;
  for (size_t index = 0; index < buffer.dimensions.size(); ++index) {
    const std::string dim = concat(image, ".dim(", index, ")");
    const auto set = [&](const char *field, const Measure &measure) {
      if (measure.constant)
        return concat(".set_", field, "(", *measure.constant, ")");
      if (measure.multiple > 1)
        return concat(".set_", field, "(", dim, ".", field, "() / ", measure.multiple, " * ",
                      measure.multiple, ")");
      // Unless told, Halide takes the first stride to be 1.
      const bool has_default = &measure == &buffer.dimensions.front().stride;
      return has_default ? concat(".set_", field, "(Expr())") : "";
    };
    text += concat(dim, ".set_min(0)", set("extent", buffer.dimensions[index].extent),
                   set("stride", buffer.dimensions[index].stride), ";\n");
  }
  if (buffer.starts_on_line)
    text += concat(image, ".set_host_alignment(", core::cache_line_bytes, ");\n");
  return text;
}

std::string write_call(const Directive &directive) {
  const std::string vars = core::join(directive.vars, ", ", [](const std::string &var) {
    return var == outermost_var ? "Var::outermost()" : var;
  });
  const auto split = [&](const char *tail) {
    return concat("split(", vars, ", ", directive.amount, ", TailStrategy::", tail, ")");
  };
  switch (directive.kind) {
  case Kind::split_round_up:
    return split("RoundUp");
  case Kind::split_shift_inwards:
    return split("ShiftInwards");
  case Kind::split_guard_with_if:
    return split("GuardWithIf");
  case Kind::fuse:
    return concat("fuse(", vars, ")");
  case Kind::reorder:
    return concat("reorder(", vars, ")");
  case Kind::reorder_storage:
    return concat("reorder_storage(", vars, ")");
  case Kind::bound_extent:
    return concat("bound_extent(", vars, ", ", directive.amount, ")");
  case Kind::compute_at:
    return concat("compute_at(dst, ", vars, ")");
  case Kind::vectorize:
    return concat("vectorize(", vars, ")");
  case Kind::unroll:
    return concat("unroll(", vars, ")");
  case Kind::prefetch_src:
  case Kind::prefetch_dst:
    break;
  }
  return concat("prefetch(", directive.kind == Kind::prefetch_src ? "src" : "old", ", ", vars,
                ", 1, PrefetchBoundStrategy::NonFaulting)");
}

/// Consecutive directives for one Func make one statement.
std::string write_schedule(const std::vector<Directive> &directives) {
  std::string text;
  for (size_t at = 0; at < directives.size(); ++at) {
    const Func func = directives[at].func;
    const bool opens = at == 0 || directives[at - 1].func != func;
    const bool closes = at + 1 == directives.size() || directives[at + 1].func != func;
    text += concat(opens ? func_names[static_cast<size_t>(func)] : "    ", ".",
                   write_call(directives[at]), closes ? ";\n" : "\n");
  }
  return text;
}

} // namespace

std::string write_listing(const Pipeline &pipeline, const PipelineText &text) {
  const bool accumulates = pipeline.accumulates();
  std::string arguments = pipeline.takes_old ? "src, old" : "src";
  std::string algorithm = declare("src", pipeline.src);
  std::string layout = constrain("src", pipeline.src);
  if (pipeline.takes_old) {
    algorithm += declare("old", pipeline.dst);
    layout += constrain("old", pipeline.dst);
  }
  for (int index = 0; pipeline.epilogue && index < 2 * pipeline.epilogue->factor_count(); ++index) {
    algorithm += concat("Param<double> ", factor_name(index), "(\"", factor_name(index), "\");\n");
    arguments += ", " + factor_name(index);
  }
  algorithm += concat(declare_vars(pipeline), "Func input(\"input\"), ",
                      accumulates ? "previous(\"previous\"), " : "", "dst(\"dst\");\n",
                      define_input(pipeline.src));
  if (accumulates)
    algorithm += concat("previous(", coordinates(pipeline.dst), ") = old(",
                        coordinates(pipeline.dst), ");\n");

  const std::string body = concat(
      "using namespace Halide;\n\n// Algorithm\n", algorithm, text.definition, "\n// Layout\n",
      layout, constrain("dst.output_buffer()", pipeline.dst), "\n// Schedule\n",
      write_schedule(pipeline.directives), text.last_directives, "\nreturn dst.compile_to_module({",
      arguments, "}, \"", pipeline.name, "\",\n    Target(\"", text.target, "\"));\n");
  return concat("Halide::Module ", pipeline.name, "() {\n", indent(body), "}\n\n/* Lowered:\n",
                text.statement, "*/\n");
}

} // namespace reaxis::compiler::halide
