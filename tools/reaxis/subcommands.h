// Each of these is a file of its own. A subcommand prints results on stdout and messages on stderr,
// and fails by throwing.

#pragma once

#include "tools/reaxis/command.h"

namespace reaxis::cli {

void add_run(Command &program);
void add_explain(Command &program);
void add_bench(Command &program);
void add_tune(Command &program);
void add_replay(Command &program);
void add_aot(Command &program);
void add_cache(Command &program);

} // namespace reaxis::cli
