#ifndef REAXIS_STEP_INTERFACE_TD
#define REAXIS_STEP_INTERFACE_TD

include "mlir/IR/Interfaces.td"

def Reaxis_StepInterface : OpInterface<"StepInterface"> {
  let cppNamespace = "::mlir::reaxis";
  let description = "An op that stands for one step of a request, on its first operand.";
  let methods = [InterfaceMethod<
    "That step. It throws if the op's attributes spell none.",
    "::reaxis::core::Step", "toStep", (ins "const ::mlir::reaxis::StepContext &":$context)>];
}

#endif // REAXIS_STEP_INTERFACE_TD
