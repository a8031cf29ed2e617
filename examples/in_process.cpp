// Calls the compiler as a library, with no runtime and no worker.

#include "compiler/driver/compiler.h"
#include "compiler/driver/explain.h"
#include "runtime/core/request/normalise.h"

#include <iostream>

int main() {
  using namespace reaxis;
  const core::Request request = core::parse_request("f32[64,64] transpose()");
  const core::KernelSpec spec{core::normalise(request).stages.front().problem,
                              core::parse_target("aarch64"), core::BackendId::mlir};

  const core::Kernel kernel = compiler::compile(spec);
  std::cout << kernel.image.size() << " bytes of code for " << kernel.schedule << '\n';

  const std::string assembly = compiler::print_listing(spec, "asm");
  return assembly.find(".4s") == std::string::npos ? 1 : 0;
}
