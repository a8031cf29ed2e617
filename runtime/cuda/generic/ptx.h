// The PTX of the precompiled kernels. It is empty if there was no Clang to build it with.

#pragma once

namespace reaxis::cuda::generic {

extern const char copy_ptx[], short_compute_ptx[], long_compute_ptx[];

} // namespace reaxis::cuda::generic
