// Builds each Pipeline with Halide's front end, applies its directives, and has Halide lower it.

#include "compiler/backends/halide/module/module.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "runtime/os/file.h"

#include <sys/mman.h>

namespace reaxis::compiler::halide {

namespace {

using Halide::Expr;
using Halide::Var;

/// With no runtime, no checks and no bounds queries, the code imports nothing.
Halide::Target halide_target(const core::Target &target) {
  std::string text = target.is_aarch64() ? "arm-64-linux" : "x86-64-linux";
  for (const core::Feature &feature : target.feature_rows())
    text.append(feature.halide_name.empty() ? "" : "-").append(feature.halide_name);
  return Halide::Target(text + "-no_runtime-no_asserts-no_bounds_query-strict_float");
}

Expr constrain(const Measure &measure, const Expr &given) {
  const int multiple = static_cast<int>(measure.multiple);
  if (measure.constant)
    return static_cast<int>(*measure.constant);
  return multiple > 1 ? given / multiple * multiple : Expr();
}

void constrain(Halide::OutputImageParam image, const Buffer &buffer) {
  int index = 0;
  for (const Dimension &dimension : buffer.dimensions) {
    auto dim = image.dim(index++);
    dim.set_min(0);
    dim.set_extent(constrain(dimension.extent, dim.extent()));
    dim.set_stride(constrain(dimension.stride, dim.stride()));
  }
  if (buffer.starts_on_line)
    image.set_host_alignment(core::cache_line_bytes);
}

Halide::ImageParam declare(const Buffer &buffer, const std::string &name) {
  Halide::ImageParam image(Halide::UInt(static_cast<int>(8 * buffer.unit_bytes)),
                           static_cast<int>(buffer.dimensions.size()), name);
  constrain(image, buffer);
  return image;
}

std::vector<Expr> coordinates(const Buffer &buffer) {
  std::vector<Expr> vars;
  vars.reserve(buffer.dimensions.size());
  for (const Dimension &dimension : buffer.dimensions)
    vars.emplace_back(Var(dimension.var));
  return vars;
}

Units read_element(const Halide::Func &func, const Buffer &buffer) {
  Units units;
  std::vector<Expr> at = coordinates(buffer);
  for (int part = 0; part < buffer.parts; ++part) {
    if (buffer.parts > 1)
      at.front() = part;
    units.emplace_back(func(at));
  }
  return units;
}

class Builder {
public:
  Builder(const Pipeline &pipeline, const core::Target &target)
      : pipeline_(pipeline), target_(halide_target(target)), src_(declare(pipeline.src, "src")),
        old_(declare(pipeline.dst, "old")), arguments_({src_}) {
    if (pipeline.takes_old)
      arguments_.push_back(old_);
    std::vector<Expr> flipped = coordinates(pipeline.src);
    for (int index = 0; index < src_.dimensions(); ++index)
      if (pipeline.src.dimensions[index].is_reversed)
        flipped[index] = src_.dim(index).max() - flipped[index];
    input_(coordinates(pipeline.src)) = src_(flipped);
    value_ = pipeline.epilogue ? compute(*pipeline.epilogue) : input_(coordinates(pipeline.src));
    // Halide prefetches only inputs, and only what is mentioned. This mention generates no code.
    if (pipeline.takes_old && !pipeline.accumulates())
      value_ = Halide::memoize_tag(value_, old_(coordinates(pipeline.dst)));
    dst_(coordinates(pipeline.dst)) = value_;
    constrain(dst_.output_buffer(), pipeline.dst);
    for (const Directive &directive : pipeline.directives)
      apply(directive);
#if HALIDE_VERSION_MAJOR >= 17
    // Peeling the last step off each loop would multiply the tile's code, to save one `min`.
    dst_.never_partition_all();
#endif
  }

  const Expr &value() const { return value_; }

  Halide::Internal::LoweredFunc lower() {
    return dst_.compile_to_module(arguments_, pipeline_.name, target_)
        .get_function_by_name(pipeline_.name);
  }

private:
  Expr compute(const core::Epilogue &epilogue) {
    Operands operands{read_element(input_, pipeline_.src)};
    if (epilogue.accumulate) {
      previous_(coordinates(pipeline_.dst)) = old_(coordinates(pipeline_.dst));
      operands.previous = read_element(previous_, pipeline_.dst);
    }
    for (int index = 0; index < 2 * epilogue.factor_count(); ++index) {
      const Halide::Param<double> factor(factor_name(index));
      arguments_.push_back(factor);
      operands.factors.push_back(factor);
    }
    const Units units = apply_epilogue(epilogue, operands, pipeline_.dst.unit_bytes, target_);
    return units.size() == 1 ? units.front() : Halide::mux(Var(std::string(part_var)), units);
  }

  Halide::Func find(Func func) {
    if (func == Func::turned)
      return input_.in();
    return func == Func::input ? input_ : func == Func::previous ? previous_ : dst_;
  }

  void apply(const Directive &directive) {
    using Halide::TailStrategy;
    using Kind = Directive::Kind;
    Halide::Func func = find(directive.func);
    std::vector<Var> vars;
    vars.reserve(directive.vars.size());
    for (const std::string &name : directive.vars)
      vars.push_back(name == outermost_var ? Var::outermost() : Var(name));
    const int amount = static_cast<int>(directive.amount);
    const auto split = [&](TailStrategy tail) {
      func.split(vars[0], vars[1], vars[2], amount, tail);
    };
    const auto prefetch = [&](const auto &buffer) {
      func.prefetch(buffer, vars[0], vars[1], 1, Halide::PrefetchBoundStrategy::NonFaulting);
    };

    switch (directive.kind) {
    case Kind::split_round_up:
      return split(TailStrategy::RoundUp);
    case Kind::split_shift_inwards:
      return split(TailStrategy::ShiftInwards);
    case Kind::split_guard_with_if:
      return split(TailStrategy::GuardWithIf);
    case Kind::fuse:
      func.fuse(vars[0], vars[1], vars[2]);
      return;
    case Kind::reorder:
      func.reorder(std::vector<Halide::VarOrRVar>(vars.begin(), vars.end()));
      return;
    case Kind::reorder_storage:
      func.reorder_storage(vars);
      return;
    case Kind::bound_extent:
      func.bound_extent(vars[0], amount);
      return;
    case Kind::compute_at:
      func.compute_at(dst_, vars[0]);
      return;
    case Kind::vectorize:
      func.vectorize(vars[0]);
      return;
    case Kind::unroll:
      func.unroll(vars[0]);
      return;
    case Kind::prefetch_src:
      return prefetch(src_);
    case Kind::prefetch_dst:
      return prefetch(old_);
    }
  }

  const Pipeline &pipeline_;
  Halide::Target target_;
  Halide::ImageParam src_;
  Halide::ImageParam old_;
  std::vector<Halide::Argument> arguments_;
  Halide::Func input_{"input"};
  Halide::Func previous_{"previous"};
  Halide::Func dst_{"dst"};
  Expr value_;
};

/// Halide writes bitcode only to a path, so this gives it one that is in memory.
std::string write_bitcode(const Halide::Module &module) {
  const os::Descriptor file(memfd_create("reaxis-halide", MFD_CLOEXEC));
  const std::string path = core::concat("/proc/self/fd/", file.get());
  if (!file || access(path.c_str(), W_OK) != 0)
    os::fail_with_errno("cannot open a file in memory for Halide's output");
  module.compile({{Halide::OutputFileType::bitcode, path}});
  std::optional<std::string> bitcode = os::read_file(file, size_t{1} << 30);
  if (!bitcode)
    os::fail_with_errno("cannot read Halide's output");
  return std::move(*bitcode);
}

/// Left alone, Halide prints its warnings, and throws a type that the caller does not know.
struct Reporter : Halide::CompileTimeErrorReporter {
  Reporter() { Halide::set_custom_compile_time_error_reporter(this); }

  void warning(const char *) override {}
  [[noreturn]] void error(const char *text) override {
    std::string message = text;
    message.erase(message.find_last_not_of(" \n") + 1);
    core::fail(core::Fault::internal, "Halide: ", message);
  }
} reporter;

std::string compile_to_bitcode(const PipelineSet &set) {
  Halide::Module module("kernel", halide_target(set.target));
  module.set_any_strict_float(true);
  for (const Pipeline &pipeline : set.pipelines) {
    Halide::Internal::LoweredFunc function = Builder(pipeline, set.target).lower();
    function.body = zip_within_lanes(function.body, set.target.vector_bytes());
    function.linkage = Halide::LinkageType::External;
    module.append(function);
  }
  return write_bitcode(module);
}

PipelineText describe(const Pipeline &pipeline, const core::Target &target) {
  Builder builder(pipeline, target);
  const std::string place =
      "dst(" + core::join(pipeline.dst.dimensions, ", ", std::mem_fn(&Dimension::var)) + ")";
  return {halide_target(target).to_string(), write_assignment(place, builder.value()),
          HALIDE_VERSION_MAJOR >= 17 ? "dst.never_partition_all();\n" : "",
          core::concat(builder.lower().body)};
}

} // namespace

extern "C" [[gnu::visibility("default")]] const Module reaxis_halide_module = {compile_to_bitcode,
                                                                               describe};

} // namespace reaxis::compiler::halide
