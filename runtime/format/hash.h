#pragma once

#include <string>
#include <string_view>

namespace reaxis::runtime {

/// 128 bits as 32 hexadecimal digits. It catches damage, not forgery.
std::string digest(std::string_view bytes);

/// Names the sources of the compiler that this build goes with.
const char *compiler_build_id();

} // namespace reaxis::runtime
