#pragma once

#include "compiler/aot/entry_point.h"
#include "compiler/aot/export.h"

namespace reaxis::compiler {

/// The PTX for `entries`, and C that holds it and launches it.
ExportedKernels write_gpu_source(const std::string &library_name,
                                 std::span<const EntryPoint> entries, const core::Target &target,
                                 core::BackendId backend, const ReviseSpec &revise);

} // namespace reaxis::compiler
