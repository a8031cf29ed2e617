#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"
#include "compiler/llvm/module.h"
#include "compiler/llvm/shared_code.h"
#include "runtime/core/support/error.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstring>
#include <future>

namespace reaxis::compiler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

#ifdef __aarch64__
constexpr const char *host_baseline = "aarch64";
#else
constexpr const char *host_baseline = "x86-64";
#endif

// Needs a relocation for its table and another for its call.
constexpr std::string_view table_lookup = R"(
  @table = constant [4 x i32] [i32 11, i32 22, i32 33, i32 44]
  define i32 @element(i64 %index) noinline {
    %address = getelementptr i32, ptr @table, i64 %index
    %value = load i32, ptr %address
    ret i32 %value
  }
  define i32 @entry(i64 %index) {
    %value = call i32 @element(i64 %index)
    %next = add i32 %value, 1
    ret i32 %next
  })";

Image build(std::string_view text, const char *isa = host_baseline) {
  const OwnedModule module = parse_module(text);
  optimise(*module, core::parse_target(isa));
  return link_image(emit_object(*module, core::parse_target(isa)).bytes, "entry");
}

int call(const Image &image, int64_t argument) {
  const size_t size = image.bytes.size();
  char *code = static_cast<char *>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memcpy(code, image.bytes.data(), size);
  mprotect(code, size, PROT_READ | PROT_EXEC);
  __builtin___clear_cache(code, code + size);
  const int result = reinterpret_cast<int (*)(int64_t)>(code + image.entry_offset)(argument);
  munmap(code, size);
  return result;
}

auto refused(const char *cause) { return ThrowsMessage<core::Error>(HasSubstr(cause)); }

TEST(Image, RunsFromAnyPage) { EXPECT_EQ(call(build(table_lookup), 2), 34); }

TEST(Image, IsTheSameFromEveryThread) {
  for (const char *isa : {"x86-64-v3", "aarch64"}) {
    std::vector<std::future<Image>> images(4);
    for (auto &image : images)
      image = std::async(std::launch::async, [isa] { return build(table_lookup, isa); });
    const Image expected = build(table_lookup, isa);
    for (auto &image : images)
      EXPECT_EQ(image.get().bytes, expected.bytes);
  }
}

TEST(Image, TakesSharedFunctionsFromAnEarlierCompile) {
  const core::Target target = core::parse_target(host_baseline);
  const auto build_sharing = [&](int addend) {
    // The factor lies in a pool of constants, which has to move with the code.
    const OwnedModule module = parse_module(core::concat(R"(
      define i32 @scaled(i64 %value) noinline "reaxis-shared" {
        %real = sitofp i64 %value to double
        %product = fmul double %real, 1234.5678
        %whole = fptosi double %product to i32
        ret i32 %whole
      }
      define i32 @entry(i64 %value) {
        %scaled = call i32 @scaled(i64 %value)
        %sum = add i32 %scaled, )",
                                                         addend, "\nret i32 %sum }"));
    optimise(*module, target);
    const SharedCode shared = take_shared_code(*module, target);
    const Object object = emit_object(*module, target);
    EXPECT_THAT([&] { link_image(object.bytes, "entry"); }, refused("undefined symbol 'scaled'"));
    return std::pair(link_image(object.bytes, "entry", shared.library), shared.library);
  };
  const auto [first, first_library] = build_sharing(1);
  const auto [second, second_library] = build_sharing(2);
  EXPECT_EQ(call(first, 10), 12346);
  EXPECT_EQ(call(second, 10), 12347);
  EXPECT_EQ(first_library, second_library);
  EXPECT_EQ(std::async(std::launch::async, build_sharing, 2).get().first.bytes, second.bytes);
}

TEST(Image, NeedsNoHelpForALargeFrame) {
  const char *text = R"(
    define i32 @entry(i64 %index) {
      %frame = alloca [100000 x i32]
      %address = getelementptr i32, ptr %frame, i64 %index
      store volatile i32 7, ptr %address
      %value = load volatile i32, ptr %address
      ret i32 %value
    })";
  EXPECT_EQ(call(build(text), 5), 7);
}

TEST(Image, RefusesWhatCannotRunAlone) {
  for (const char *isa : {"x86-64-v3", "aarch64"}) {
    const auto building = [isa](const char *text) { return [=] { build(text, isa); }; };
    EXPECT_THAT(
        building("declare void @puts() define void @entry() { call void @puts() ret void }"),
        refused("undefined symbol 'puts'"));
    EXPECT_THAT(building("@n = global i32 1 define ptr @entry() { ret ptr @n }"),
                refused("writable data"));
    EXPECT_THAT(building("@p = constant ptr @entry define ptr @entry() { ret ptr @p }"),
                refused("absolute address"));
    EXPECT_THAT(building("define void @other() { ret void }"), refused("does not define it"));
    EXPECT_THAT(building(R"(define void @entry() { call void asm "nonsense", ""() ret void })"),
                refused("code generation failed"));
  }
  EXPECT_THAT([] { link_image({}, "entry"); }, refused("cannot link 'entry'"));
  EXPECT_THAT([] { parse_module("\nnonsense"); }, refused("line 2"));
}

TEST(Assembly, UsesTheWidestVectorsOfTheTarget) {
  const auto assembly = [](const char *isa) {
    const OwnedModule module = parse_module(R"(
      define void @entry(ptr %data) {
        %value = load <16 x i32>, ptr %data
        %square = mul <16 x i32> %value, %value
        store <16 x i32> %square, ptr %data
        ret void
      })");
    optimise(*module, core::parse_target(isa));
    return emit_assembly(*module, core::parse_target(isa));
  };
  EXPECT_THAT(assembly("x86-64"), HasSubstr("%xmm"));
  EXPECT_THAT(assembly("x86-64-v3"), HasSubstr("%ymm"));
  EXPECT_THAT(assembly("x86-64-v4"), HasSubstr("%zmm"));
  EXPECT_THAT(assembly("aarch64"), HasSubstr(".4s"));
}

} // namespace
} // namespace reaxis::compiler
