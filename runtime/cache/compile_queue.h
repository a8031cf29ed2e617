// Kernels that compile in the background, on a thread that exists only while there are some.

#pragma once

#include "runtime/cache/kernel_slot.h"

namespace reaxis::runtime::compile_queue {

/// Never waits for the compiler. A full queue declines, and the slot may be offered again later.
/// Each kernel gets its draft first, and then goes to the back of the queue for the rest.
void offer(const std::shared_ptr<KernelSlot> &slot, core::Scope scope);

/// Whether an offer would be taken. It takes no lock.
bool has_room();

void wait_until_empty();

} // namespace reaxis::runtime::compile_queue
