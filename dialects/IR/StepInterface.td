#ifndef REAXIS_STEP_INTERFACE_TD
#define REAXIS_STEP_INTERFACE_TD

include "mlir/IR/Interfaces.td"

def Reaxis_StepInterface : OpInterface<"StepInterface"> {
  let cppNamespace = "::mlir::reaxis";
  let description = "An op that stands for one step of a request, on its first operand.";
  let methods = [InterfaceMethod<
    "That step. `trace` gives the size that an operand stands for, or -1 if it is not known.",
    "::reaxis::core::Step", "toStep", (ins "::mlir::reaxis::TraceExtent":$trace)>];
}

#endif // REAXIS_STEP_INTERFACE_TD
