// The Movers for plain copies.

#pragma once

#include "runtime/generic/block.h"

namespace reaxis::runtime::generic {

/// For cells that are `run_length * run_dst_stride_bytes` contiguous bytes on both sides.
Mover copy_mover();

/// For cells of one element of up to 8 bytes, which are contiguous along a row in the destination
/// and along a column in the source.
Mover transpose_mover(int64_t element_bytes);

/// What happens to a run of pixels, each a few channels that lie together on one side or both.
enum class Pixels {
  interleave,       ///< Planes in the source become pixels.
  deinterleave,     ///< Pixels become planes in the destination.
  reverse_channels, ///< As from BGR to RGB.
  reverse_run,      ///< The pixels swap places and stay as they are.
};

/// Null unless there is vector code for this many channels of this width.
Mover pixel_mover(Pixels change, int64_t channels, int64_t element_bytes);

} // namespace reaxis::runtime::generic
