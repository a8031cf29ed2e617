#pragma once

#include "tools/measure/input_file.h"
#include "tools/reaxis/run/job.h"

namespace reaxis::cli {

/// Applies the rules that `arguments.request` gives to the safetensors file `file`.
void repack(const RunArguments &arguments, measure::InputFile &file);

} // namespace reaxis::cli
