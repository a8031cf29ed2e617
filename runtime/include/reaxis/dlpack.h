/* Reaxis on DLPack tensors. This is the only header that needs DLPack's own, 0.6 or later. */

#ifndef REAXIS_DLPACK_H
#define REAXIS_DLPACK_H

#include <dlpack/dlpack.h>
#include <reaxis/reaxis.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Views a tensor in host memory, for any function that takes a reaxis_tensor. The view borrows the
 *  shape of `tensor`, and keeps its strides in `strides_bytes`. An element is all the lanes of the
 *  type, packed, and must fill whole bytes. A DLTensor has no version, flags or deleter: those of a
 *  managed tensor are the caller's to obey. */
REAXIS_API reaxis_status reaxis_tensor_from_dlpack(const DLTensor *tensor,
                                                   int64_t strides_bytes[REAXIS_MAX_RANK],
                                                   reaxis_tensor *view);

/** reaxis_request_create and reaxis_plan_run_tensors on such views. They take CUDA tensors too, if
 *  that is where the plan runs. */
REAXIS_API reaxis_status reaxis_request_from_dlpack(const DLTensor *input,
                                                    reaxis_request **request);
REAXIS_API reaxis_status reaxis_plan_run_dlpack(const reaxis_plan *plan, const DLTensor *src,
                                                const DLTensor *dst, const reaxis_call *call);

#ifdef __cplusplus
}
#endif

#endif
