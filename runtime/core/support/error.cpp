#include "runtime/core/support/error.h"

namespace reaxis::core {

Error::Error(Fault fault, const std::string &message)
    : std::runtime_error(message), fault_(fault) {}

Error::~Error() = default;

} // namespace reaxis::core
