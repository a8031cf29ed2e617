#include "tools/workbench/function.h"

#include "compiler/plugin/Passes.h"
#include "dialects/IR/Chain.h"
#include "dialects/Registration.h"
#include "runtime/core/support/error.h"

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/TargetSelect.h"

namespace reaxis::workbench {
namespace {

using core::fail;
using core::Fault;

const mlir::DialectRegistry &registry() {
  static const mlir::DialectRegistry registry = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmParser();
    llvm::InitializeNativeTargetAsmPrinter();
    mlir::registerAllPasses();
    mlir::reaxis::registerAllPasses();

    mlir::DialectRegistry all;
    mlir::registerAllDialects(all);
    mlir::registerAllExtensions(all);
    mlir::registerBuiltinDialectTranslation(all);
    mlir::registerLLVMDialectTranslation(all);
    mlir::reaxis::registerDialect(all);
    return all;
  }();
  return registry;
}

std::string type_text(mlir::Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

core::TensorType dense_type(mlir::Type type) {
  auto buffer = llvm::dyn_cast<mlir::MemRefType>(type);
  if (buffer ? !buffer.getLayout().isIdentity() ||
                   !mlir::reaxis::toElementType(buffer.getElementType())
             : !mlir::reaxis::isSupportedTensor(type))
    fail(Fault::type, "cannot pass ", type_text(type),
         ": a function to run takes dense tensors and indices, and returns tensors");
  core::TensorType dense = mlir::reaxis::toTensorType(llvm::cast<mlir::ShapedType>(type));
  if (dense.element.is_half_byte())
    fail(Fault::type, "cannot pass ", type_text(type),
         ": pass its bytes, and use reaxis.bitcast in the function");
  return dense;
}

mlir::FunctionOpInterface find_function(mlir::ModuleOp module, const std::string &name) {
  llvm::SmallVector<mlir::FunctionOpInterface> found;
  for (auto function : module.getOps<mlir::FunctionOpInterface>())
    if (!function.isExternal() && (name.empty() ? function.isPublic() : function.getName() == name))
      found.push_back(function);
  if (found.size() == 1)
    return found.front();
  if (!name.empty())
    fail(Fault::input, "the module does not define @", name);
  fail(Fault::input, "the module has ", found.size(), " public functions; name the one to run");
}

class CompiledFunction final : public Function {
public:
  CompiledFunction(std::string_view text, const FunctionOptions &options) {
    mlir::MLIRContext context(registry(), mlir::MLIRContext::Threading::DISABLED);
    context.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
      if (first_error_.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
        llvm::raw_string_ostream(first_error_) << diagnostic.getLocation() << ": " << diagnostic;
    });
    mlir::OwningOpRef<mlir::ModuleOp> module =
        mlir::parseSourceString<mlir::ModuleOp>(std::string(text), &context, options.file_name);
    if (!module)
      fail(Fault::input, first_error_);

    run_passes(*module, options.first_passes);
    const std::string name = prepare(find_function(*module, options.function));
    run_passes(*module, core::concat("symbol-dce,reaxis-compile{lowering=", options.lowering,
                                     " tile=", options.tile, "}"));
    load(*module, name);
  }

  const Signature &signature() const override { return signature_; }

  void run(std::span<const TensorView> tensors, std::span<const int64_t> indices) const override {
    // A lowered memref is two pointers, an offset, its extents and its strides.
    llvm::SmallVector<int64_t, 64> words;
    auto tensor = tensors.begin();
    auto index = indices.begin();
    for (const bool is_index : argument_is_index_) {
      if (is_index) {
        words.push_back(*index++);
        continue;
      }
      const auto [data, shape] = *tensor++;
      words.append({reinterpret_cast<int64_t>(data), reinterpret_cast<int64_t>(data), 0});
      words.append(shape.begin(), shape.end());
      words.append(shape.size(), 1);
      for (size_t back = 1; back < shape.size(); ++back)
        words.rbegin()[back] = words.rbegin()[back - 1] * shape[shape.size() - back];
    }
    auto arguments = llvm::map_to_vector<64>(words, [](int64_t &word) -> void * { return &word; });
    function_(arguments.data());
  }

private:
  void run_passes(mlir::ModuleOp module, const std::string &pipeline) {
    if (pipeline.empty())
      return;
    mlir::PassManager manager(module.getContext(), mlir::ModuleOp::getOperationName(),
                              mlir::PassManager::Nesting::Implicit);
    llvm::raw_string_ostream errors(first_error_);
    if (mlir::failed(mlir::parsePassPipeline(pipeline, manager, errors)) ||
        mlir::failed(manager.run(module)))
      fail(Fault::input, first_error_);
  }

  /// Reads the signature, keeps the inputs from being overwritten, and returns the name.
  std::string prepare(mlir::FunctionOpInterface function) {
    for (auto other : function->getBlock()->getOps<mlir::FunctionOpInterface>())
      other.setPrivate();
    function.setPublic();

    for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
      argument_is_index_.push_back(type.isIndex());
      if (type.isIndex())
        ++signature_.index_count;
      else
        signature_.inputs.push_back(dense_type(type));
      if (llvm::isa<mlir::TensorType>(type))
        function.setArgAttr(position, "bufferization.writable",
                            mlir::BoolAttr::get(type.getContext(), false));
      signature_.takes_buffers |= llvm::isa<mlir::MemRefType>(type);
    }
    for (const mlir::Type type : function.getResultTypes()) {
      argument_is_index_.push_back(false);
      signature_.outputs.push_back(dense_type(type));
    }
    if (signature_.takes_buffers && signature_.outputs.empty()) {
      signature_.outputs.push_back(signature_.inputs.back());
      signature_.inputs.pop_back();
    }
    return function.getName().str();
  }

  void load(mlir::ModuleOp module, const std::string &name) {
    auto machine =
        checked(checked(llvm::orc::JITTargetMachineBuilder::detectHost()).createTargetMachine());
    machine->setOptLevel(llvm::CodeGenOptLevel::Aggressive);
    const auto optimise = mlir::makeOptimizingTransformer(3, 0, machine.get());
    const llvm::StringRef libraries[] = {REAXIS_RUNNER_UTILS};

    mlir::ExecutionEngineOptions options;
    options.transformer = optimise;
    options.sharedLibPaths = libraries;
    options.enableGDBNotificationListener = options.enablePerfNotificationListener = false;
    engine_ = checked(mlir::ExecutionEngine::create(module, options, std::move(machine)));
    function_ = checked(engine_->lookupPacked(name));
  }

  template <typename T>
  T checked(llvm::Expected<T> value) const {
    if (value)
      return std::move(*value);
    const std::string reason = llvm::toString(value.takeError());
    fail(Fault::input, first_error_.empty() ? reason : first_error_);
  }

  std::string first_error_;
  Signature signature_;
  std::vector<bool> argument_is_index_;
  std::unique_ptr<mlir::ExecutionEngine> engine_;
  void (*function_)(void **) = nullptr;
};

} // namespace

Function *reaxis_compile_function(std::string_view text, const FunctionOptions &options) {
  return new CompiledFunction(text, options);
}

} // namespace reaxis::workbench
