#include "python/src/torch_abi.h"

#include <dlfcn.h>

#include <stdexcept>

namespace reaxis::python::torch {

Loader::Loader(const std::string &library_path)
    : library_(dlopen(library_path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {}

void *Loader::find_address(const std::string &name) const {
  void *address = library_ ? dlsym(library_, name.c_str()) : nullptr;
  if (!address)
    throw std::runtime_error("this PyTorch has no " + name);
  return address;
}

} // namespace reaxis::python::torch
