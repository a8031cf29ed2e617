#include "compiler/llvm/codegen.h"

#include "compiler/llvm/pin_shuffles.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include "llvm-c/Target.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <mutex>

namespace reaxis::compiler {
namespace {

void register_architectures() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmParser();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

std::unique_ptr<llvm::TargetMachine> create_machine(const core::Target &target) {
  static std::once_flag registered;
  std::call_once(registered, register_architectures);

  const llvm::Triple triple(target.is_gpu()       ? "nvptx64-nvidia-cuda"
                            : target.is_aarch64() ? "aarch64-unknown-linux-gnu"
                                                  : "x86_64-unknown-linux-gnu");
  std::string reason;
  const llvm::Target *architecture = llvm::TargetRegistry::lookupTarget(triple, reason);
  if (!architecture)
    core::fail(core::Fault::unavailable, "LLVM cannot compile for ", triple.str(), ": ", reason);

  std::vector<core::Feature> features = target.feature_rows();
  std::erase_if(features, [](const core::Feature &row) { return row.llvm_name.empty(); });
  const std::string names = core::join(
      features, ",", [](const core::Feature &row) { return core::concat('+', row.llvm_name); });
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = !target.is_gpu();
  // From that version of PTX on, parameters may take more than 4 KiB.
  if (target.is_gpu())
    return std::unique_ptr<llvm::TargetMachine>(
        architecture->createTargetMachine(triple, tuning_key(target), "+ptx81", options, {}));
  return std::unique_ptr<llvm::TargetMachine>(architecture->createTargetMachine(
      triple, target.level().llvm_cpu, names, options, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

/// A TargetMachine is slow to warm up and serves one compile at a time, so each thread keeps its
/// own.
llvm::TargetMachine &machine_for(const core::Target &target) {
  using Key = std::tuple<core::Architecture, core::Features, int>;
  thread_local std::map<Key, std::unique_ptr<llvm::TargetMachine>> machines;
  std::unique_ptr<llvm::TargetMachine> &machine =
      machines[{target.architecture, target.features, target.gpu_level}];
  if (!machine)
    machine = create_machine(target);
  return *machine;
}

void retarget(llvm::Module &module, const core::Target &target) {
  const llvm::TargetMachine &machine = machine_for(target);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  if (target.is_gpu())
    return;

  // A symbol that might be pre-empted is reached through a table of absolute addresses.
  for (llvm::GlobalValue &value : module.global_values())
    if (!value.isDeclaration())
      value.setDSOLocal(true);

  const std::string vector_bits = std::to_string(target.vector_bytes() * 8);
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.removeFnAttr("tune-cpu");
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    function.addFnAttr("target-features", machine.getTargetFeatureString());
    // Left alone, LLVM splits 512-bit vectors in two.
    function.addFnAttr("prefer-vector-width", vector_bits);
    function.addFnAttr("min-legal-vector-width", vector_bits);
    // No unwind tables, no loop turned into a call to memcpy, no call to probe a large frame.
    function.setDoesNotThrow();
    function.setUWTableKind(llvm::UWTableKind::None);
    function.addFnAttr("no-builtins");
    function.addFnAttr("probe-stack", "inline-asm");
  }
}

constexpr const char *pipeline_text =
    "always-inline,globaldce,function(sroa,early-cse),deadargelim,"
    "function(instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
/// The driver optimises PTX once more.
constexpr const char *gpu_pipeline_text = "function(early-cse,dce)";

/// Planned loops address each tile as one base plus constants already. Strength reduction finds
/// nothing to gain there, and on a large tile it takes ten times as long as all the rest.
struct PlannedCodeGate : llvm::OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef) const override {
    return pass != "Loop Strength Reduction" && pass != "Canonicalize Freeze Instructions in Loops";
  }
};

/// Leaves out the passes that a gate turns away. LLVM would skip them too, but only after it had
/// run the analyses that they ask for.
class GatedPassManager : public llvm::legacy::PassManager {
public:
  explicit GatedPassManager(const llvm::OptPassGate &gate) : gate_(gate) {}

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    if (!gate_.isEnabled() || gate_.shouldRunPass(pass->getPassName(), ""))
      PassManager::add(owned.release());
  }

private:
  const llvm::OptPassGate &gate_;
};

/// Collects the sizes of frames, and errors, on which LLVM's own handler would end the process.
struct Diagnostics : llvm::DiagnosticHandler {
  std::string errors;
  uint64_t frame_bytes = 0;

  bool handleDiagnostics(const llvm::DiagnosticInfo &diagnostic) override {
    if (const auto *frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(&diagnostic))
      frame_bytes += frame->getStackSize();
    if (diagnostic.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(errors);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    return true;
  }
};

Object emit(llvm::Module &module, const core::Target &target, llvm::CodeGenFileType file_type) {
  llvm::TargetMachine &machine = machine_for(target);
  if (module.getTargetTriple() != machine.getTargetTriple())
    core::fail(core::Fault::internal, "the module was not optimised for ",
               machine.getTargetTriple().str());

  auto handler = std::make_unique<Diagnostics>();
  const Diagnostics &diagnostics = *handler;
  module.getContext().setDiagnosticHandler(std::move(handler));
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("warn-stack-size", "0");

  llvm::SmallString<0> output;
  {
    llvm::raw_svector_ostream stream(output);
    GatedPassManager passes(module.getContext().getOptPassGate());
    if (machine.addPassesToEmitFile(passes, stream, nullptr, file_type))
      core::fail(core::Fault::internal, "LLVM cannot emit code for ", to_string(target));
    passes.run(module);
  }
  if (!diagnostics.errors.empty())
    core::fail(core::Fault::internal, "code generation failed: ", diagnostics.errors);
  const auto *bytes = reinterpret_cast<const std::byte *>(output.data());
  return {{bytes, bytes + output.size()}, diagnostics.frame_bytes};
}

} // namespace

void optimise(llvm::Module &module, const core::Target &target) {
  retarget(module, target);
  static PlannedCodeGate gate;
  module.getContext().setOptPassGate(gate);
  llvm::PassBuilder builder(&machine_for(target));

  llvm::LoopAnalysisManager loop_analyses;
  llvm::FunctionAnalysisManager function_analyses;
  llvm::CGSCCAnalysisManager call_graph_analyses;
  llvm::ModuleAnalysisManager module_analyses;
  builder.registerModuleAnalyses(module_analyses);
  builder.registerCGSCCAnalyses(call_graph_analyses);
  builder.registerFunctionAnalyses(function_analyses);
  builder.registerLoopAnalyses(loop_analyses);
  builder.crossRegisterProxies(loop_analyses, function_analyses, call_graph_analyses,
                               module_analyses);

  llvm::ModulePassManager passes;
  if (llvm::Error error =
          builder.parsePassPipeline(passes, target.is_gpu() ? gpu_pipeline_text : pipeline_text))
    core::fail(core::Fault::internal, llvm::toString(std::move(error)));
  passes.run(module, module_analyses);
  if (target.architecture == core::Architecture::x86_64)
    pin_shuffles(module);
}

void prepare_for_linking(llvm::Module &module, const core::Target &target) {
  // The flags make the object's note. On AArch64 it is attributes that make the instructions, all
  // of which a CPU without the feature passes over.
  const bool is_aarch64 = target.is_aarch64();
  const auto set_flags = [&](std::initializer_list<const char *> names) {
    for (const char *name : names)
      module.setModuleFlag(llvm::Module::Min, name, uint32_t{1});
  };
  if (is_aarch64)
    set_flags({"branch-target-enforcement", "sign-return-address", "guarded-control-stack"});
  else
    set_flags({"cf-protection-branch", "cf-protection-return"});

  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    // Profilers and crash handlers unwind from any instruction.
    function.setUWTableKind(llvm::UWTableKind::Async);
    if (is_aarch64) {
      function.addFnAttr("branch-target-enforcement");
      function.addFnAttr("sign-return-address", "non-leaf");
      function.addFnAttr("sign-return-address-key", "a_key");
      function.addFnAttr("guarded-control-stack");
    }
  }
}

Object emit_object(llvm::Module &module, const core::Target &target) {
  return emit(module, target, llvm::CodeGenFileType::ObjectFile);
}

std::string emit_assembly(llvm::Module &module, const core::Target &target) {
  const Object text = emit(module, target, llvm::CodeGenFileType::AssemblyFile);
  return {reinterpret_cast<const char *>(text.bytes.data()), text.bytes.size()};
}

} // namespace reaxis::compiler
