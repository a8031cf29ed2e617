// reaxis aot: kernels as an object and a C header.

#include "compiler/aot/export.h"
#include "runtime/core/support/characters.h"
#include "runtime/core/support/error.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/cached_choices.h"
#include "tools/reaxis/files/output_file.h"
#include "tools/reaxis/subcommands.h"

#include <algorithm>
#include <iostream>

namespace reaxis::cli {
namespace {

constexpr const char *aot_details = R"(Writes DIR/NAME.o, which needs no library, and DIR/NAME.h.
A request becomes NAME(src, dst), with NAME_inverse and NAME_adjoint where it has
them. Each case of a file becomes NAME_CASE. NAME_supported() checks the CPU.
For a GPU's target it writes NAME.ptx, NAME.h, and a NAME.c that needs only the driver.

Examples:
  reaxis aot 'u8[640,640,3] permute(2,0,1)' --name to_planar -o kernels
  reaxis aot benchmarks/cases/models.txt --name models -o kernels --target aarch64)";

struct AotArguments {
  std::string source, name, folder;
  std::string target = "host";
  KernelChoice kernel;
  bool tuned = false;
};

std::vector<compiler::NamedRequest> named_requests(const AotArguments &arguments) {
  std::vector<compiler::NamedRequest> requests;
  for (auto &[name, request] : measure::cases_from(arguments.source)) {
    // A request that is not from a file has its own text for a name.
    const bool is_unnamed = name == to_string(request);
    std::ranges::replace(name, '-', '_');
    requests.push_back({is_unnamed ? arguments.name : arguments.name + "_" + name, request});
  }
  return requests;
}

/// Records are followed only on request, so that a build does not depend on its user's cache.
compiler::ExportedKernels export_kernels(const AotArguments &arguments) {
  core::Target target = target_named(arguments.target);
  // What is exported here is run elsewhere, so it needs an extra feature only if that is named.
  if (core::lower_case(arguments.target) == "host")
    target = target_of(target.level(), target.caches);
  const core::BackendId backend = core::parse_backend(arguments.kernel.backend);
  const std::vector<compiler::NamedRequest> requests = named_requests(arguments);
  if (!arguments.tuned)
    return compiler::export_kernels(arguments.name, requests, target, backend);

  const runtime::TuningRecords records = cached_tuning_records();
  int kernel_count = 0, tuned_count = 0;
  compiler::ExportedKernels exported = compiler::export_kernels(
      arguments.name, requests, target, backend, [&](const core::KernelSpec &spec) {
        const std::optional<core::KernelSpec> winner = records.find(spec);
        ++kernel_count;
        tuned_count += winner ? 1 : 0;
        return winner.value_or(spec);
      });
  if (tuned_count == 0)
    core::fail(core::Fault::unavailable, "--tuned: '", setting("cache_dir"),
               "' has no tuning record for these requests on the target '", to_string(target),
               "'; run 'reaxis tune' first, with that as REAXIS_TARGET");
  std::cerr << tuned_count << " of " << kernel_count << " kernels follow a tuning record\n";
  return exported;
}

void aot(const AotArguments &arguments) {
  if (arguments.folder == "-")
    core::fail(core::Fault::input, "--output names a folder for two files, so it cannot be "
                                   "standard output; for a folder named '-', write './-'");
  const compiler::ExportedKernels exported = export_kernels(arguments);

  const std::filesystem::path folder = arguments.folder;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    core::fail(core::Fault::unavailable, "cannot make the folder ", folder, ": ", error.message());
  const std::string_view object(reinterpret_cast<const char *>(exported.object.data()),
                                exported.object.size());
  std::vector<Output> outputs;
  for (const auto &[extension, contents] :
       std::initializer_list<std::pair<const char *, std::string_view>>{{".o", object},
                                                                        {".ptx", exported.ptx},
                                                                        {".c", exported.source},
                                                                        {".h", exported.header}})
    if (!contents.empty())
      outputs.push_back({folder / (arguments.name + extension), {contents}});
  write_outputs(outputs);
  for (const Output &output : outputs)
    std::cout << output.path.string() << '\n';
}

} // namespace

void add_aot(Command &program) {
  Command command =
      program.subcommand("aot", "Export kernels as an object and a C header", aot_details);
  AotArguments &arguments = command.runs(aot);
  command
      .option("cases", "REQUEST|FILE", &arguments.source,
              "A request, or a file with a name and a request a line")
      .required();
  command.option("--name", "NAME", &arguments.name, "A C identifier").required();
  command.option("-o,--output", "DIR", &arguments.folder, "Made if it is missing").required();
  add_target(command, arguments.target);
  arguments.kernel.add_backend_to(command);
  command.flag("--tuned", arguments.tuned, "Follow this target's tuning records, where it has any");
}

} // namespace reaxis::cli
