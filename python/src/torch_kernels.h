// The CPU kernels of the operators that _torch_operators.py defines.

#pragma once

#include <reaxis/reaxis.hpp>

namespace reaxis::python::torch {

/// `library_path` is that of PyTorch's extension module, and `dtypes` has PyTorch's name for each
/// type with arithmetic. Throws, and registers nothing, if PyTorch is too old. At most once.
void register_kernels(const std::string &library_path,
                      const std::vector<std::pair<std::string, DType>> &dtypes);

/// A call on PyTorch's threads if the kernels are registered, or else on up to `threads` of ours.
reaxis_call call_on_threads(int threads);

} // namespace reaxis::python::torch
