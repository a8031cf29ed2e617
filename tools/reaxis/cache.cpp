// reaxis cache list, warm and clear.

#include "runtime/core/support/error.h"
#include "tools/reaxis/arguments.h"
#include "tools/reaxis/report.h"
#include "tools/reaxis/subcommands.h"
#include "tools/reaxis/suite.h"

#include <algorithm>
#include <iostream>

namespace reaxis::cli {
namespace {

using Style = Column::Style;

struct ListArguments {
  std::string format = "table";
};

void list(const ListArguments &arguments) {
  std::vector<CacheEntry> entries = list_cache();
  std::ranges::sort(entries, std::greater(), &CacheEntry::used_unix_seconds);
  Report report(arguments.format, "entries",
                {{"kind", "kind", Style::text, 6},
                 {"backend", "back end"},
                 {"bytes", "size", Style::size, 8},
                 {"usable", "usable"},
                 {"problem", "problem"},
                 {"schedule"},
                 {"target"},
                 {"used_unix_seconds"},
                 {"path"}});
  int64_t total_bytes = 0;
  for (const CacheEntry &entry : entries) {
    total_bytes += entry.bytes;
    report.add({{"kind", entry.is_tuning_record ? "tuning" : "kernel"},
                {"backend", to_string(entry.backend)},
                {"bytes", int64_t(entry.bytes)},
                {"usable", entry.is_usable},
                {"problem", entry.problem},
                {"schedule", entry.schedule},
                {"target", entry.target},
                {"used_unix_seconds", entry.used_unix_seconds},
                {"path", entry.path}});
  }
  const std::string folder = setting("cache_dir");
  report.finish({{"cache_dir", folder}, {"bytes", total_bytes}},
                folder.empty() ? "there is no cache folder"
                               : core::concat(size_text(total_bytes), " in ", folder));
}

struct WarmArguments {
  CaseSelection cases;
  KernelChoice kernel;
};

void warm(const WarmArguments &arguments) {
  const std::vector<measure::Case> cases = arguments.cases.load();
  const Options options = arguments.kernel.options(cases);
  if (options.backend == Backend::generic)
    core::fail(core::Fault::input, "the generic kernel is built in, so there is nothing to warm");

  const std::string target = to_string(configured_target());
  std::vector<StageInfo> stages;
  const size_t failures = for_each_case(cases, [&](const measure::Case &item) {
    for (const StageInfo &stage : Plan(to_string(item.request), options).stages()) {
      if (stage.tier == Backend::generic)
        core::fail(core::Fault::unavailable, "cannot compile: ", stage.reason);
      stages.push_back(stage);
    }
  });

  // A plan carries on from memory when the folder is full or read-only, but here that is failure.
  const std::vector<CacheEntry> entries = list_cache();
  const std::string folder = setting("cache_dir");
  for (const StageInfo &stage : stages)
    if (std::ranges::none_of(entries, [&](const CacheEntry &entry) {
          return entry.is_usable && !entry.is_tuning_record && entry.problem == stage.problem;
        }))
      core::fail(core::Fault::unavailable, "the cache folder '", folder,
                 "' did not keep the kernel for ", stage.problem,
                 "; it must be writable, private and within REAXIS_DISK_LIMIT");

  const auto compiled = std::ranges::count(stages, Origin::compiled, &StageInfo::origin);
  std::cout << compiled << " compiled and " << std::ssize(stages) - compiled
            << " already cached in " << folder << " for " << target << '\n';
  fail_if_any(failures, cases.size());
}

struct ClearArguments {
  bool tuning = false;
};

void clear(const ClearArguments &arguments) {
  const auto before = std::ssize(list_cache());
  clear_cache(REAXIS_CACHE_DISK | (arguments.tuning ? REAXIS_CACHE_TUNING : 0));
  const auto after = std::ssize(list_cache());
  std::cout << before - after << " removed and " << after << " kept in " << setting("cache_dir")
            << '\n';
}

} // namespace

void add_cache(Command &program) {
  Command cache = program.subcommand(
      "cache", "List, fill or empty the cache of kernels",
      "The folder is $REAXIS_CACHE_DIR, or else 'reaxis' in the user's XDG cache folder.");

  Command listing = cache.subcommand("list", "Show kernels and tuning records, latest used first");
  add_format(listing, listing.runs(list).format);

  Command warming = cache.subcommand("warm", "Compile requests now, so that later plans need not");
  WarmArguments &arguments = warming.runs(warm);
  arguments.cases.add_to(warming);
  arguments.kernel.add_to(warming);

  Command clearing = cache.subcommand("clear", "Remove the kernels");
  clearing.flag("--tuning", clearing.runs(clear).tuning, "Remove the tuning records too");
}

} // namespace reaxis::cli
