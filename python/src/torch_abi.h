// The part of PyTorch's stable C ABI that the operators use, as of version 2.10. It is looked up in
// the running process, so building needs no PyTorch, and one build serves every later version.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace reaxis::python::torch {

using Status = int32_t; ///< 0 for success.
/// An argument or a result: a number, or a handle that its receiver owns.
using Value = uint64_t;
using Handle = void *;
using Kernel = void (*)(Value *stack, uint64_t argument_count, uint64_t result_count);

inline constexpr uint64_t abi_version = uint64_t{2} << 56 | uint64_t{10} << 48;

/// Finds functions among the libraries that one which is loaded depends on.
class Loader {
public:
  explicit Loader(const std::string &library_path);

  /// Throws if there is none.
  template <typename Function>
  Function *find(const std::string &name) const {
    return reinterpret_cast<Function *>(find_address(name));
  }

private:
  void *find_address(const std::string &name) const;

  void *library_;
};

struct Abi {
  Loader loader;

  template <typename Function>
  struct Entry {
    Entry(const Abi *abi, const char *name) : function(abi->loader.find<Function>(name)) {}
    auto operator()(auto... arguments) const { return function(arguments...); }

    Function *function;
  };

  Entry<Status(const char *, const char *, const char *, uint32_t, Handle *)> open_library{
      this, "aoti_torch_library_init_impl"};
  Entry<Status(Handle, const char *, Kernel, uint64_t)> implement{this, "torch_library_impl"};

  Entry<Status(Handle, const char **)> characters{this, "torch_string_c_str"};
  Entry<Status(Handle, size_t *)> string_length{this, "torch_string_length"};
  Entry<Status(Handle)> delete_string{this, "torch_delete_string"};
  Entry<Status(Handle, size_t *)> list_size{this, "torch_list_size"};
  Entry<Status(Handle, size_t, Value *)> list_item{this, "torch_list_get_item"};
  Entry<Status(Handle)> delete_list{this, "torch_delete_list"};

  Entry<Status(Handle, int64_t *)> rank{this, "aoti_torch_get_dim"};
  Entry<Status(Handle, int64_t **)> shape{this, "aoti_torch_get_sizes"};
  Entry<Status(Handle, int64_t **)> strides{this, "aoti_torch_get_strides"};
  Entry<Status(Handle, int32_t *)> dtype{this, "aoti_torch_get_dtype"};
  Entry<Status(Handle, bool *)> is_contiguous{this, "aoti_torch_is_contiguous"};
  Entry<Status(Handle, int64_t *)> storage_bytes{this, "aoti_torch_get_storage_size"};
  Entry<Status(Handle, const void **)> data{this, "torch_get_const_data_ptr"};
  Entry<size_t(int32_t)> element_bytes{this, "aoti_torch_dtype_element_size"};
  Entry<int32_t()> cpu{this, "aoti_torch_device_type_cpu"};
  Entry<Status(int64_t, const int64_t *, const int64_t *, int32_t, int32_t, int32_t, Handle *)>
      allocate{this, "aoti_torch_empty_strided"};
  Entry<Status(Handle)> delete_tensor{this, "aoti_torch_delete_tensor_object"};

  Entry<Status(uint32_t *)> thread_count{this, "torch_get_num_threads"};
  Entry<Status(int64_t, int64_t, int64_t, void (*)(int64_t, int64_t, void *), void *)> parallel_for{
      this, "torch_parallel_for"};
};

} // namespace reaxis::python::torch
