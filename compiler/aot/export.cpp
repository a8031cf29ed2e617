#include "compiler/aot/export.h"

#include "compiler/aot/entry_point.h"
#include "compiler/aot/gpu_source.h"
#include "compiler/driver/backends.h"
#include "compiler/llvm/codegen.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <set>

namespace reaxis::compiler {
namespace {

using core::concat;
using core::fail;
using core::Fault;

constexpr size_t max_name_bytes = 200;

/// The keywords of C and C++, and what a compiler takes to be defined elsewhere.
constexpr std::string_view taken_names =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float"
    " for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator"
    " or or_eq private protected public register reinterpret_cast requires restrict return short"
    " signed sizeof static static_assert static_cast struct switch template this thread_local throw"
    " true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void"
    " volatile while xor xor_eq linux main memcmp memcpy memmove memset std unix ";

void check_name(const std::string &name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_inner = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > max_name_bytes || !is_letter(name.front()) ||
      !std::ranges::all_of(name, is_inner))
    fail(Fault::input, "the name ", core::quote(name), " must be a C identifier: a letter, then ",
         "letters, digits and underscores, ", max_name_bytes, " at most");
  if (name.ends_with("_t") || taken_names.find(" " + name + " ") != std::string_view::npos)
    fail(Fault::input, "the name ", core::quote(name), " is reserved in C or C++");
}

std::vector<EntryPoint> list_entry_points(std::span<const NamedRequest> requests) {
  std::vector<EntryPoint> entries;
  const auto add = [&](const std::string &name, const core::Request &request) {
    entries.push_back({name, request, core::normalise(request)});
  };
  for (const auto &[name, request] : requests) {
    check_name(name);
    add(name, request);
    for (const auto &[suffix, reverse] :
         {std::pair("_inverse", &core::inverse), std::pair("_adjoint", &core::adjoint)}) {
      std::optional<core::Request> backwards;
      try {
        backwards = reverse(request, std::nullopt);
      } catch (const core::Error &) {
        continue; // Not every request has both.
      }
      add(name + suffix, *backwards);
    }
  }
  return entries;
}

void check_distinct(const std::string &check, std::span<const EntryPoint> entries) {
  std::set<std::string> names{check};
  for (const EntryPoint &entry : entries)
    for (const char *suffix : {"", entry.has_tasks() ? "_tasks" : "_workspace_bytes"})
      if (!names.insert(entry.name + suffix).second)
        fail(Fault::input, "two functions would be named ", core::quote(entry.name + suffix));
}

/// The dot keeps it apart from every exported name.
std::string kernel_name(size_t index) { return concat("kernel.", index); }

} // namespace

ExportedKernels export_kernels(const std::string &library_name,
                               std::span<const NamedRequest> requests, const core::Target &target,
                               core::BackendId backend, const ReviseSpec &revise) {
  check_name(library_name);
  const std::string check = library_name + "_supported";
  const std::vector<EntryPoint> entries = list_entry_points(requests);
  check_distinct(check, entries);
  if (target.is_gpu())
    return write_gpu_source(library_name, entries, target, backend, revise);

  // Equal nests share a kernel, as an inverse and an adjoint often do.
  std::vector<core::Problem> problems;
  std::string text = concat("declare i32 @cpu.check()\ndefine i32 @", check,
                            "() {\n%ok = tail call i32 @cpu.check()\nret i32 %ok\n}\n");
  for (const EntryPoint &entry : entries) {
    std::vector<std::string> kernels;
    for (const core::Stage &stage : entry.program.stages) {
      const size_t index = std::ranges::find(problems, stage.problem) - problems.begin();
      kernels.push_back(kernel_name(index));
      if (index == problems.size()) {
        problems.push_back(stage.problem);
        text += concat("declare i64 @", kernels.back(), "(ptr, ptr, ptr, i64, i64)\n");
      }
    }
    text += write_entry_point(entry, kernels, target);
  }
  const OwnedModule module = parse_module(text);
  optimise(*module, target);

  for (size_t index = 0; index < problems.size(); ++index) {
    StepTimer timer;
    const core::KernelSpec spec = revise({problems[index], target, backend});
    const Backend &maker = backend_of(spec.backend);
    // An exported kernel has no runtime to try alternatives.
    const core::Schedule schedule = choose_schedules(maker, spec).schedules.front();
    const OwnedModule kernel = lower(maker, spec.problem, {&schedule, 1}, spec.target, timer);
    define_from(*module, kernel_name(index), *kernel, kernel_symbol);
  }

  // The check itself must run on any CPU of the architecture.
  const OwnedModule cpu_check = parse_module(write_cpu_check(target));
  optimise(*cpu_check, {target.architecture});
  define_from(*module, "cpu.check", *cpu_check, "cpu_check");

  prepare_for_linking(*module, target);
  return {emit_object(*module, target).bytes, write_header(library_name, entries, target)};
}

} // namespace reaxis::compiler
