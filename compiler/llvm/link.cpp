#include "compiler/llvm/link.h"

#include "runtime/core/support/error.h"

#include "llvm/ExecutionEngine/JITLink/ELF_aarch64.h"
#include "llvm/ExecutionEngine/JITLink/ELF_x86_64.h"
#include "llvm/Object/ELF.h"

namespace reaxis::compiler {
namespace {

namespace jitlink = llvm::jitlink;
using llvm::orc::ExecutorAddr;

/// Where the image is linked. Nothing in it depends on more than this being page-aligned.
constexpr ExecutorAddr link_address(0x10000);

/// Lays all segments out back to back in one vector of bytes.
class FlatMemory final : public jitlink::JITLinkMemoryManager {
public:
  explicit FlatMemory(std::vector<std::byte> &bytes) : bytes_(bytes) {}

  void allocate(const jitlink::JITLinkDylib *, jitlink::LinkGraph &graph,
                OnAllocatedFunction on_allocated) override {
    jitlink::BasicLayout layout(graph);
    uint64_t size = 0;
    for (auto &[group, segment] : layout.segments()) {
      size = llvm::alignTo(size, segment.Alignment);
      segment.Addr = link_address + size;
      size += segment.ContentSize + segment.ZeroFillSize;
    }
    bytes_.resize(size);
    for (auto &[group, segment] : layout.segments())
      segment.WorkingMem = reinterpret_cast<char *>(bytes_.data()) + (segment.Addr - link_address);

    if (llvm::Error error = layout.apply())
      return on_allocated(std::move(error));
    on_allocated(std::make_unique<Allocation>());
  }

  void deallocate(std::vector<FinalizedAlloc> allocations, OnDeallocatedFunction done) override {
    for (FinalizedAlloc &allocation : allocations)
      allocation.release();
    done(llvm::Error::success());
  }

private:
  struct Allocation final : InFlightAlloc {
    void abandon(OnAbandonedFunction done) override { done(llvm::Error::success()); }
    void finalize(OnFinalizedFunction done) override { done(FinalizedAlloc(link_address)); }
  };

  std::vector<std::byte> &bytes_;
};

void define_from(const Library &library, jitlink::LinkGraph &graph) {
  // AArch64 finds its constants by their page.
  const uint64_t alignment = graph.getTargetTriple().isAArch64() ? 4096 : 64;
  using llvm::orc::MemProt;
  using llvm::operator|;
  jitlink::Section &section = graph.createSection("library", MemProt::Read | MemProt::Exec);
  for (jitlink::Symbol *symbol : llvm::to_vector(graph.external_symbols())) {
    const auto found = library.find(std::string_view(*symbol->getName()));
    if (found == library.end())
      continue;
    const Image &image = *found->second;
    jitlink::Block &block = graph.createContentBlock(
        section, {reinterpret_cast<const char *>(image.bytes.data()), image.bytes.size()},
        ExecutorAddr(section.blocks_size() * alignment), alignment, 0);
    graph.makeDefined(*symbol, block, image.entry_offset, 0, jitlink::Linkage::Strong,
                      jitlink::Scope::Local, /*IsLive=*/false);
  }
}

llvm::Error check_self_contained(jitlink::LinkGraph &graph) {
  for (const jitlink::Symbol *symbol : graph.external_symbols())
    return llvm::createStringError("it needs the undefined symbol '" + *symbol->getName() + "'");

  for (const jitlink::Block *block : graph.blocks()) {
    const jitlink::Section &section = block->getSection();
    if (section.getMemLifetime() == llvm::orc::MemLifetime::NoAlloc)
      continue;
    for (const jitlink::Edge &edge : block->edges())
      if (llvm::StringRef(graph.getEdgeKindName(edge.getKind())).starts_with("Pointer"))
        return llvm::createStringError("it has an absolute address in " + section.getName());
    if (llvm::orc::toSysMemoryProtectionFlags(section.getMemProt()) & llvm::sys::Memory::MF_WRITE)
      return llvm::createStringError("it has writable data in " + section.getName());
  }
  return llvm::Error::success();
}

/// JITLink's callbacks, all of which it makes before `link` returns as no lookup ever waits.
class Linker final : public jitlink::JITLinkContext {
public:
  Linker(jitlink::Symbol &entry, Image &image, std::string &failure)
      : JITLinkContext(nullptr), entry_(entry), image_(image), failure_(failure),
        memory_(image.bytes) {}

  jitlink::JITLinkMemoryManager &getMemoryManager() override { return memory_; }

  jitlink::LinkGraphPassFunction getMarkLivePass(const llvm::Triple &) const override {
    return [this](jitlink::LinkGraph &) {
      entry_.setLive(true);
      return llvm::Error::success();
    };
  }

  llvm::Error modifyPassConfig(jitlink::LinkGraph &, jitlink::PassConfiguration &config) override {
    config.PostPrunePasses.emplace_back(check_self_contained);
    return llvm::Error::success();
  }

  void lookup(const LookupMap &,
              std::unique_ptr<jitlink::JITLinkAsyncLookupContinuation> resume) override {
    resume->run(jitlink::AsyncLookupResult());
  }

  llvm::Error notifyResolved(jitlink::LinkGraph &) override {
    image_.entry_offset = entry_.getAddress() - link_address;
    return llvm::Error::success();
  }

  void notifyFinalized(jitlink::JITLinkMemoryManager::FinalizedAlloc allocation) override {
    allocation.release();
  }

  void notifyFailed(llvm::Error error) override { failure_ = llvm::toString(std::move(error)); }

private:
  jitlink::Symbol &entry_;
  Image &image_;
  std::string &failure_;
  FlatMemory memory_;
};

[[noreturn]] void fail_to_link(std::string_view entry, std::string_view reason) {
  core::fail(core::Fault::internal, "cannot link '", entry, "': ", reason);
}

} // namespace

Image link_image(std::span<const std::byte> object, std::string_view entry,
                 const Library &library) {
  const llvm::MemoryBufferRef buffer({reinterpret_cast<const char *>(object.data()), object.size()},
                                     "kernel");
  auto elf = llvm::object::ELF64LEFile::create(buffer.getBuffer());
  if (!elf)
    fail_to_link(entry, llvm::toString(elf.takeError()));

  // JITLink's own dispatch would bring every format and architecture into the library.
  const bool is_aarch64 = elf->getHeader().e_machine == llvm::ELF::EM_AARCH64;
  const auto read = is_aarch64 ? jitlink::createLinkGraphFromELFObject_aarch64
                               : jitlink::createLinkGraphFromELFObject_x86_64;
  const auto link = is_aarch64 ? jitlink::link_ELF_aarch64 : jitlink::link_ELF_x86_64;

  auto graph = read(buffer, std::make_shared<llvm::orc::SymbolStringPool>());
  if (!graph)
    fail_to_link(entry, llvm::toString(graph.takeError()));
  jitlink::Symbol *symbol = (*graph)->findDefinedSymbolByName((*graph)->intern(entry));
  if (!symbol)
    fail_to_link(entry, "the object does not define it");
  define_from(library, **graph);

  Image image;
  std::string failure;
  link(std::move(*graph), std::make_unique<Linker>(*symbol, image, failure));
  if (!failure.empty())
    fail_to_link(entry, failure);
  return image;
}

} // namespace reaxis::compiler
