// Lowers any Request to a Program, by cutting its tensor into Pieces.

#pragma once

#include "runtime/core/request/normalise.h"

namespace reaxis::core {

Program cut_into_stages(const Request &request, CallForm form);

} // namespace reaxis::core
