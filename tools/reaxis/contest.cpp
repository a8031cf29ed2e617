#include "tools/reaxis/contest.h"

#include "compiler/driver/compiler.h"
#include "compiler/driver/replay.h"
#include "runtime/core/request/call_values.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/generic/generic_kernel.h"
#include "runtime/os/executable_kernel.h"
#include "tools/reaxis/arguments.h"

#include <algorithm>
#include <dlfcn.h>

namespace reaxis::cli {
namespace {

using compiler::KernelLanguage;
using core::fail;
using core::Fault;

using KernelCall = std::function<std::remove_pointer_t<core::KernelFunction>>;
using SharedFunction = std::shared_ptr<const workbench::Function>;

SharedFunction compile_function(const std::string &text,
                                const workbench::FunctionOptions &options) {
  void *library = dlopen("libreaxis_workbench.so", RTLD_NOW);
  void *entry = library ? dlsym(library, "reaxis_compile_function") : nullptr;
  if (!entry)
    fail(Fault::unavailable,
         "running a function on tensors needs a full build of Reaxis: ", dlerror());
  const auto compile = reinterpret_cast<decltype(&workbench::reaxis_compile_function)>(entry);
  return SharedFunction(compile(text, options));
}

Contestant contestant_of(const SharedFunction &function, std::span<const int64_t> indices) {
  const size_t count = function->signature().index_count;
  if (indices.size() < count)
    fail(Fault::input, "give --extents a value for each of the function's ", count, " indices");
  return [function, values = std::vector(indices.begin(), indices.end())](auto tensors) {
    function->run(tensors, values);
  };
}

KernelCall load(const core::Kernel &kernel) {
  return [code = std::make_shared<os::ExecutableKernel>(kernel)](auto... arguments) {
    return code->function()(arguments...);
  };
}

/// Runs `make_kernel(index)` as each stage.
Contestant contestant_of(const core::Request &request, const core::Program &program,
                         std::span<const int64_t> extents,
                         const std::function<KernelCall(size_t)> &make_kernel) {
  std::vector<KernelCall> kernels(program.stages.size());
  for (size_t index = 0; index < kernels.size(); ++index)
    kernels[index] = make_kernel(index);
  core::SymbolValues derived;
  const std::span<const int64_t> all = request.symbols().evaluate(extents, derived);
  const int64_t src_offset_bytes = -evaluate(lowest_offset_bytes(request.input()), all);
  const int64_t dst_offset_bytes = -evaluate(lowest_offset_bytes(request.output()), all);
  return [=, symbols = std::vector(all.begin(), all.end()),
          workspace = std::vector<char>(workspace_bytes(program, all))](auto tensors) mutable {
    core::CallValues values(program, symbols);
    values.src = static_cast<char *>(tensors[0].data) + src_offset_bytes;
    values.dst = static_cast<char *>(tensors[1].data) + dst_offset_bytes;
    values.workspaces = workspace.data();
    core::run_program(values, [&](size_t stage) -> const KernelCall & { return kernels[stage]; });
  };
}

std::optional<KernelLanguage> kernel_language(const std::string &text) {
  if (const size_t start = text.find("@kernel("); start != std::string::npos) {
    const std::string_view arguments =
        std::string_view(text).substr(start, text.find(')', start) - start);
    if (arguments.find("tensor<") == std::string_view::npos)
      return KernelLanguage::mlir;
  }
  return text.find("@reaxis_kernel(") != std::string::npos ? std::optional(KernelLanguage::llvm)
                                                           : std::nullopt;
}

/// Cuts `text` before each line that starts another kernel. Blank lines keep the numbering.
std::vector<std::string> split_kernels(const std::string &text, KernelLanguage language) {
  const char *marker = language == KernelLanguage::mlir ? "\n// -----" : "\n; ModuleID";
  std::vector<std::string> kernels;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(marker, start + 1), text.size());
    kernels.emplace_back(std::count(text.data(), text.data() + start, '\n'), '\n')
        .append(text, start, end - start);
    start = end;
  }
  return kernels;
}

/// `type` with a value for each symbol.
core::TensorType evaluated(core::TensorType type, std::span<const int64_t> extents) {
  const core::Layout layout(type, extents);
  type.shape.assign(layout.shape().begin(), layout.shape().end());
  return type;
}

void check_fits(std::span<const core::TensorType> declared, const core::TensorType &actual,
                std::string_view verb) {
  if (declared.size() != 1)
    fail(Fault::input, "the function ", verb, " ", declared.size(), " tensors, and a request one");
  const auto fits = [](core::Size left, core::Size right) {
    return !left.is_constant() || left == right;
  };
  if (declared[0].element != actual.element ||
      !std::ranges::equal(declared[0].shape, actual.shape, fits))
    fail(Fault::input, "the function ", verb, " ", to_string(declared[0]), ", but the request ",
         verb, " ", to_string(actual));
}

} // namespace

Contest contest_for_request(const std::string &text, const workbench::FunctionOptions &options,
                            const core::Request &request, std::span<const int64_t> extents) {
  if (std::ssize(extents) < request.symbol_count())
    fail(Fault::input, "give --extents a value for each of the ", request.symbol_count(), " '?'");
  if (request.call_stride_count() > 0 || !list_operands(request).empty())
    fail(Fault::input,
         "replay takes no operands and no '?' strides; write their values in the request");
  core::SymbolValues storage;
  const std::span<const int64_t> symbols = request.symbols().evaluate(extents, storage);
  const core::Program program = core::normalise(request);
  const core::Target target = configured_target();
  Contest contest{.inputs = {evaluated(request.input(), symbols)},
                  .outputs = {evaluated(request.output(), symbols)},
                  .reference_name = "the generic kernel",
                  .rival_name = "the planner's kernel"};

  size_t extent_count = request.symbol_count();
  if (const std::optional<KernelLanguage> language = kernel_language(text)) {
    if (options.lowering != "reaxis")
      fail(Fault::input, "--lowering applies to tensors, and ", options.file_name, " is a kernel");
    if (!options.function.empty())
      warn("--function has no effect on a kernel");
    const std::vector<std::string> kernels = split_kernels(text, *language);
    if (kernels.size() != program.stages.size())
      fail(Fault::input, options.file_name, " has ", kernels.size(),
           " kernels, but the request needs ", program.stages.size());
    contest.file = contestant_of(request, program, extents, [&](size_t index) {
      return load(compiler::compile_text(kernels[index], *language, target));
    });
  } else {
    if (request.input().strides_bytes || request.output().strides_bytes)
      fail(Fault::input, "a function's tensors are dense; leave the strides out of the request");
    const core::Request dense = compiler::as_tensor_request(request);
    contest.inputs = {evaluated(dense.input(), symbols)};
    contest.outputs = {evaluated(dense.output(), symbols)};
    const SharedFunction function = compile_function(text, options);
    check_fits(function->signature().inputs, contest.inputs[0], "takes");
    check_fits(function->signature().outputs, contest.outputs[0], "gives");
    contest.file = contestant_of(function, extents);
    extent_count = std::max<size_t>(extent_count, function->signature().index_count);
  }
  warn_about_spare_extents(extents, extent_count);

  contest.reference = contestant_of(request, program, extents, [&](size_t index) {
    return runtime::GenericKernel(program.stages[index].problem);
  });
  contest.rival = contestant_of(request, program, extents, [&](size_t index) {
    return load(compiler::compile({program.stages[index].problem, target, core::BackendId::mlir}));
  });
  return contest;
}

Contest contest_for_function(const std::string &text, const workbench::FunctionOptions &options,
                             std::span<const int64_t> indices) {
  const SharedFunction function = kernel_language(text) ? nullptr : compile_function(text, options);
  if (!function || function->signature().takes_buffers)
    fail(Fault::input, options.file_name,
         " is below the tensor level; give the --request that it should carry out");
  const workbench::Signature &signature = function->signature();
  for (const core::TensorType &type : signature.outputs)
    if (!core::element_count(type.shape).is_constant())
      fail(Fault::input, "the shape of the result ", to_string(type),
           " is not known; make it static, or give a --request");

  warn_about_spare_extents(indices, signature.index_count);

  workbench::FunctionOptions plain = options;
  plain.lowering = "loops";
  const Contestant reference = contestant_of(compile_function(text, plain), indices);
  return {signature.inputs, signature.outputs,        contestant_of(function, indices), reference,
          reference,        "the reference lowering", "the reference lowering"};
}

} // namespace reaxis::cli
