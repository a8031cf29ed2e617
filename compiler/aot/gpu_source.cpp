// Names are checked identifiers and the rest comes from our own printers, so nothing here can add
// code.

#include "compiler/aot/gpu_source.h"

#include "compiler/driver/gpu.h"
#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <numeric>

namespace reaxis::compiler {
namespace {

using core::concat;

constexpr std::string_view c_helpers = R"c(
/* As in cuda.h, which is not needed. */
int cuLibraryLoadData(void **, const void *, void *, void **, unsigned, void *, void **, unsigned);
int cuLibraryUnload(void *);
int cuLibraryGetKernel(void **, void *, const char *);
int cuLibraryGetGlobal(uint64_t *, size_t *, void *, const char *);
int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **);

#define REAXIS_AOT_MIN(a, b) reaxis_aot__pick(a, b, 0)
#define REAXIS_AOT_MAX(a, b) reaxis_aot__pick(a, b, 1)
#define REAXIS_AOT_INVALID_VALUE 1

static inline int64_t reaxis_aot__pick(int64_t a, int64_t b, int larger) {
  return (a > b) == larger ? a : b;
}

/* One library serves every context, and stays loaded. */
static int reaxis_aot__open(void **library) {
  static void *kept;
  void *first = NULL;
  int status = 0;
  if ((*library = __atomic_load_n(&kept, __ATOMIC_ACQUIRE)))
    return 0;
  status = cuLibraryLoadData(library, reaxis_aot__ptx, NULL, NULL, 0, NULL, NULL, 0);
  if (status == 0 &&
      !__atomic_compare_exchange_n(&kept, &first, *library, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    cuLibraryUnload(*library);
    *library = first;
  }
  return status;
}

static inline int reaxis_aot__launch(void *library, const char *name, int64_t blocks,
                                     unsigned threads, void **arguments, void *stream) {
  void *kernel = NULL;
  const int status = blocks > INT32_MAX ? REAXIS_AOT_INVALID_VALUE
                                        : cuLibraryGetKernel(&kernel, library, name);
  return status != 0 ? status
                     : cuLaunchKernel(kernel, (unsigned)blocks, 1, 1, threads, 1, 1, 0, stream,
                                      arguments, NULL);
}
)c";

/// C's expressions, as the values of core::bind and as the numbers of a core::Formula.
class Expressions {
public:
  using Condition = std::string;
  using Address = std::string;
  using ExtentList = std::vector<std::string>;
  using FactorList = std::vector<std::string>;
  using AddressList = std::vector<std::string>;

  /// The constants of `entry` are added to `constants`.
  Expressions(const EntryPoint &entry, std::vector<std::byte> &constants) : entry_(entry) {
    const core::Symbols &symbols = entry.request.symbols();
    for (int index = 0; index < symbols.given_count(); ++index)
      symbols_.push_back(concat("extent", index));
    for (const core::Formula &derived : symbols.derived()) {
      declarations_ += concat("  const int64_t derived", symbols_.size(), " = ",
                              derived.build(*this), ";\n  (void)derived", symbols_.size(), ";\n");
      symbols_.push_back(concat("derived", symbols_.size()));
    }
    for (int index = 0; index < entry.request.call_stride_count(); ++index)
      symbols_.push_back(concat("stride", index));
    constant_offsets_ = pack_constants(entry.program, constants);
  }

  const std::string &declarations() const { return declarations_; }
  Condition are_valid() { return all_exceed(entry_.slacks(), -1); }
  Condition are_positive(std::span<const core::Formula> formulas) {
    return all_exceed(formulas, 0);
  }
  static Address source() { return "(uintptr_t)src"; }
  static Address destination() { return "(uintptr_t)dst"; }
  Address workspace(core::BufferId id) { return "(uintptr_t)workspace + " + workspace_bytes(id); }
  Address constant(core::BufferId id) const {
    return concat("constants + ", constant_offsets_[id]);
  }
  Address operand(size_t index) const {
    return "(uintptr_t)operand_" + list_operands(entry_.request)[index].name;
  }
  Address advance(const Address &address, const core::Formula &bytes) {
    return bytes == 0 ? address : concat(address, " + ", bytes.build(*this));
  }
  ExtentList extents(const core::Stage &stage) {
    ExtentList own;
    for (int index = 0; index < stage.problem.symbol_count(); ++index)
      own.push_back(stage.extents.empty() ? symbols_[index] : stage.extents[index].build(*this));
    return own;
  }
  static FactorList factors(const core::Stage &stage) {
    FactorList parts;
    for (const double part : exported_factors(stage))
      parts.push_back(concat("UINT64_C(", std::bit_cast<uint64_t>(part), ')'));
    return parts;
  }
  static AddressList addresses(std::span<const core::Place> places, const auto &address_of) {
    AddressList all(places.size());
    std::ranges::transform(places, all.begin(), address_of);
    return all;
  }

  /// Of the workspaces before the buffer `end`, each of which starts as aligned as the first.
  std::string workspace_bytes(core::BufferId end) {
    core::Formula total;
    for (const core::Buffer &buffer : std::span(entry_.program.buffers).first(end))
      if (buffer.role == core::Buffer::Role::workspace)
        total =
            total + ceil_div(buffer.bytes, core::max_alignment_bytes) * core::max_alignment_bytes;
    return total.build(*this);
  }

  static std::string product(core::Size size, std::span<const std::string> symbols) {
    std::string text = concat("INT64_C(", size.factor, ')');
    for (uint64_t rest = size.symbols; rest != 0; rest &= rest - 1)
      text += concat(" * (", symbols[std::countr_zero(rest)], ')');
    return text;
  }
  std::string size(core::Size size) const { return product(size, symbols_); }
  static std::string apply(core::Formula::Op op, const std::string &left,
                           const std::string &right) {
    using Op = core::Formula::Op;
    if (op == Op::min || op == Op::max)
      return concat(op == Op::min ? "REAXIS_AOT_MIN(" : "REAXIS_AOT_MAX(", left, ", ", right, ')');
    return concat("((", left,
                  op == Op::add        ? ") + ("
                  : op == Op::multiply ? ") * ("
                                       : ") / (",
                  right, "))");
  }

private:
  Condition all_exceed(std::span<const core::Formula> formulas, int64_t bound) {
    std::string all = "1";
    for (const core::Formula &formula : formulas)
      all += concat(" && ", formula.build(*this), " > ", bound);
    return all;
  }

  const EntryPoint &entry_;
  std::vector<std::string> symbols_;
  std::string declarations_;
  std::vector<size_t> constant_offsets_;
};

class SourceWriter {
public:
  SourceWriter(const core::Target &target, core::BackendId backend, const ReviseSpec &revise)
      : target_(target), backend_(backend), revise_(revise) {}

  std::string write_functions(const EntryPoint &entry) {
    const size_t known_bytes = constants_.size();
    Expressions values(entry, constants_);
    std::string text = concat("\n", gpu_signature(entry), " {\n", values.declarations(),
                              "  void *library = NULL;\n  uint64_t constants = 0;\n",
                              "  int status = ", values.are_valid(),
                              " ? reaxis_aot__open(&library) : REAXIS_AOT_INVALID_VALUE;\n");
    text += constants_.size() > known_bytes
                ? concat("  if (status == 0)\n    status = cuLibraryGetGlobal(&constants, NULL, "
                         "library, \"",
                         core::gpu::data_name, "\");\n")
                : "  (void)constants;\n";
    for (size_t stage = 0; stage < entry.program.stages.size(); ++stage)
      text += write_stage(entry, stage, core::bind(entry.program, stage, values));
    text += "  return status;\n}\n";
    if (entry.has_workspace())
      text += concat("\n", workspace_signature(entry), " {\n", values.declarations(), "  return ",
                     values.are_valid(), " ? ",
                     values.workspace_bytes(entry.program.buffers.size()), " : 0;\n}\n");
    return text;
  }

  std::string write_ptx() const {
    StepTimer timer;
    return concat(specs_.empty() ? core::gpu::empty_ptx() : print_for_gpu(specs_, timer),
                  constants_.empty() ? "" : core::gpu::data_as_ptx(constants_));
  }

private:
  /// It takes the first kernel whose accesses its addresses and extents allow: that for aligned
  /// tensors, for aligned elements, or for any.
  std::string write_stage(const EntryPoint &entry, size_t index,
                          const core::Arguments<Expressions> &arguments) {
    const core::Stage &stage = entry.program.stages[index];
    const core::Alignment usual = usual_alignment(stage);
    const core::Alignment of_elements{
        std::gcd(usual.src_bytes, entry.request.input().element.bytes),
        std::gcd(usual.dst_bytes, entry.request.output().element.bytes)};
    std::string choices;
    for (size_t operand = 0; operand < arguments.operands.size(); ++operand)
      choices += concat("        (uint64_t)(", arguments.operands[operand], ") % ",
                        stage.problem.epilogue->operand_types()[operand].bytes,
                        " != 0 ? REAXIS_AOT_INVALID_VALUE :\n");
    std::optional<core::Alignment> served;
    for (const core::Alignment &alignment : {usual, of_elements, core::Alignment{1, 1}}) {
      if (served && alignment.suffices_for(*served))
        continue;
      const auto &[function, spec] = find_kernel(stage.problem, alignment);
      const auto entries = list_entries(
          spec.problem, core::gpu::parse_schedule(spec.schedule, spec.problem), alignment);
      for (size_t number = 0; number < entries.size(); ++number)
        choices += write_choice(spec.problem, entries[number],
                                core::gpu::entry_name(function, number), arguments.extents);
      served = entries.back().alignment;
    }
    return concat("  if (status == 0 && ", arguments.has_elements, ") {\n",
                  write_arguments(arguments), "    status =\n", choices,
                  "        REAXIS_AOT_INVALID_VALUE;\n  }\n");
  }

  static std::string write_arguments(const core::Arguments<Expressions> &arguments) {
    std::vector<std::string> values, places;
    const auto add = [&](std::span<const std::string> list, size_t copies) {
      for (const std::string &value : list) {
        places.insert(places.end(), copies, concat("values + ", values.size()));
        values.push_back(concat("(uint64_t)(", value, ')'));
      }
    };
    add(std::array{arguments.src, arguments.dst}, core::gpu::values_per_buffer);
    add(arguments.extents, 1);
    add(arguments.factors, 1);
    add(arguments.operands, core::gpu::values_per_buffer);
    return concat("    uint64_t values[] = {", core::join(values, ", ", std::identity()),
                  "};\n    void *arguments[] = {", core::join(places, ", ", std::identity()),
                  "};\n");
  }

  static std::string write_choice(const core::Problem &problem, const core::gpu::Entry &entry,
                                  const std::string &name, std::span<const std::string> extents) {
    std::string condition = concat("values[0] % ", entry.alignment.src_bytes,
                                   " == 0 && values[1] % ", entry.alignment.dst_bytes, " == 0");
    for (const auto &[size, divisor] : entry.conditions)
      condition += concat(" && ", Expressions::product(size, extents), " % ", divisor, " == 0");
    std::string blocks = "1";
    for (size_t loop = 0; loop < problem.loops.size(); ++loop)
      blocks += concat(" * ((", Expressions::product(problem.loops[loop].extent, extents), " + ",
                       entry.tile[loop] - 1, ") / ", entry.tile[loop], ')');
    return concat("        ", condition, " ?\n            reaxis_aot__launch(library, \"", name,
                  "\", ", blocks, ", ", entry.threads, ", arguments, stream) :\n");
  }

  /// Equal nests share a kernel, as an inverse and an adjoint often do.
  const NamedSpec &find_kernel(const core::Problem &problem, const core::Alignment &alignment) {
    core::Target target = target_;
    target.alignment = alignment;
    const auto found = std::ranges::find_if(specs_, [&](const NamedSpec &known) {
      return known.second.problem == problem && known.second.target == target;
    });
    if (found != specs_.end())
      return *found;
    core::KernelSpec spec = revise_({problem, target, backend_});
    spec.schedule = plan_for_gpu(spec).schedule;
    return specs_.emplace_back(concat(core::gpu::jit_function, specs_.size()), spec);
  }

  core::Target target_;
  core::BackendId backend_;
  const ReviseSpec &revise_;
  std::vector<NamedSpec> specs_;
  std::vector<std::byte> constants_;
};

/// An array, since a compiler need not take so long a string.
std::string as_c_array(std::string_view text) {
  std::string array = "static const char reaxis_aot__ptx[] = {";
  for (size_t index = 0; index < text.size(); ++index)
    array.append(index % 24 == 0 ? "\n" : "").append(std::to_string(int(text[index]))) += ',';
  return array + "0};\n";
}

} // namespace

ExportedKernels write_gpu_source(const std::string &library_name,
                                 std::span<const EntryPoint> entries, const core::Target &target,
                                 core::BackendId backend, const ReviseSpec &revise) {
  if (target.alignment != core::Alignment())
    core::fail(core::Fault::input,
               "exported functions take any alignment; leave it out of the target");
  SourceWriter writer(target, backend, revise);
  const std::string functions = core::join(
      entries, "", [&](const EntryPoint &entry) { return writer.write_functions(entry); });
  ExportedKernels exported{.header = write_header(library_name, entries, target),
                           .ptx = writer.write_ptx()};
  exported.source = concat("/* Made by `reaxis aot`. Link it with -lcuda. */\n\n#include \"",
                           library_name, ".h\"\n\n#include <stddef.h>\n\n/* ", library_name,
                           ".ptx */\n", as_c_array(exported.ptx), c_helpers, "\nint ", library_name,
                           "_supported(void) {\n  void *library = NULL;\n",
                           "  return reaxis_aot__open(&library) == 0;\n}\n", functions);
  return exported;
}

} // namespace reaxis::compiler
