#include "runtime/core/kernel/target.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <charconv>
#include <functional>

namespace reaxis::core {
namespace {

const Level &parse_level(std::string name) {
  std::ranges::replace(name, '_', '-');
  const Level *found = std::ranges::find(levels, name, &Level::name);
  if (found == std::end(levels))
    fail(Fault::input, "target: unknown architecture ", quote(name),
         " (valid: ", join(levels, ", ", std::mem_fn(&Level::name)), ", sm_",
         join(gpu_levels, ", sm_", [](int level) { return std::to_string(level); }), ")");
  return *found;
}

Features parse_extra(const std::string &name, const Level &level) {
  const std::vector<Feature> extras = Target{level.architecture, extras_of(level)}.feature_rows();
  if (std::ranges::count(extras, name, &Feature::llvm_name) == 0)
    fail(Fault::input, "target: ", level.name, " has no extra feature ", quote(name), " (valid: ",
         extras.empty() ? "none" : join(extras, ", ", std::mem_fn(&Feature::llvm_name)), ")");
  return Features{1} << (std::ranges::find(features, name, &Feature::llvm_name) - features);
}

/// Absent unless `name` is like `sm_86`.
std::optional<int> parse_capability(std::string_view name) {
  if (!name.starts_with("sm"))
    return std::nullopt;
  name.remove_prefix(name.starts_with("sm_") || name.starts_with("sm-") ? 3 : 2);
  int capability = 0;
  const auto [stop, error] = std::from_chars(name.begin(), name.end(), capability);
  return error == std::errc() && stop == name.end() ? std::optional(capability) : std::nullopt;
}

Target parse_gpu_target(Scanner &scanner, int capability) {
  Target target = gpu_target(capability);
  while (scanner.accept_separator(), !scanner.at_end()) {
    int64_t *bytes = scanner.accept_word("src_align")   ? &target.alignment.src_bytes
                     : scanner.accept_word("dst_align") ? &target.alignment.dst_bytes
                                                        : nullptr;
    if (!bytes)
      scanner.expected("src_align or dst_align");
    scanner.expect('=');
    *bytes = scanner.integer();
    if (*bytes <= 0 || max_alignment_bytes % *bytes != 0)
      fail(Fault::input, "target: there is no alignment of ", *bytes, " (valid: 1, 2, 4, 8, 16)");
  }
  return target;
}

std::string print_caches(const CacheSizes &caches) {
  return concat(" l1=", caches.l1_bytes, " l2=", caches.l2_bytes, " l3=", caches.l3_bytes);
}

} // namespace

Features extras_of(const Level &level) {
  Features extras = 0;
  for (size_t row = 0; row < std::size(features); ++row)
    if (features[row].is_extra && features[row].level == level.name)
      extras |= Features{1} << row;
  return extras;
}

Target target_of(const Level &level, const CacheSizes &caches) {
  Target target{level.architecture, 0, caches};
  for (const Level &lower : std::span(levels, &level + 1))
    for (size_t row = 0; row < std::size(features); ++row)
      if (lower.architecture == level.architecture && features[row].level == lower.name &&
          !features[row].is_extra)
        target.features |= Features{1} << row;
  return target;
}

Target gpu_target(int capability) {
  const int *above = std::ranges::upper_bound(gpu_levels, capability);
  if (above == gpu_levels)
    fail(Fault::input, "target: sm_", capability, " is older than sm_", gpu_levels[0],
         ", the first that Reaxis supports");
  return {.architecture = Architecture::nvptx, .gpu_level = above[-1]};
}

const Level &Target::level() const {
  return *std::find_if(std::rbegin(levels), std::rend(levels),
                       [&](const Level &candidate) { return runs(target_of(candidate)); });
}

std::vector<Feature> Target::feature_rows() const {
  std::vector<Feature> rows;
  for (Features rest = features; rest != 0; rest &= rest - 1)
    rows.push_back(core::features[std::countr_zero(rest)]);
  return rows;
}

Target parse_target(std::string_view text) {
  constexpr int64_t largest_cache_bytes = int64_t{1} << 40;
  Scanner scanner(text, "target");
  scanner.advise("write it as in x86-64-v3 l1=32K l2=1M l3=32M");
  const std::string name = scanner.word("an architecture", "-");
  if (const std::optional<int> capability = parse_capability(name))
    return parse_gpu_target(scanner, *capability);
  Target target = target_of(parse_level(name));
  while (scanner.accept('+'))
    target.features |= parse_extra(scanner.word("a feature"), target.level());
  while (scanner.accept_separator(), !scanner.at_end()) {
    int64_t *bytes = scanner.accept_word("l1")   ? &target.caches.l1_bytes
                     : scanner.accept_word("l2") ? &target.caches.l2_bytes
                     : scanner.accept_word("l3") ? &target.caches.l3_bytes
                                                 : nullptr;
    if (!bytes)
      scanner.expected("l1, l2 or l3");
    scanner.expect('=');
    *bytes = scanner.bytes();
    if (*bytes <= 0 || *bytes > largest_cache_bytes)
      fail(Fault::input, "target: a cache size of ", *bytes, " bytes is out of range (valid: 1 to ",
           largest_cache_bytes, ")");
  }
  return target;
}

std::string to_string(const Target &target) {
  if (target.is_gpu())
    return target.alignment == Alignment()
               ? tuning_key(target)
               : concat(tuning_key(target), " src_align=", target.alignment.src_bytes,
                        " dst_align=", target.alignment.dst_bytes);
  std::string text(target.level().name);
  for (const Feature &row : target.feature_rows())
    if (row.is_extra)
      text += concat('+', row.llvm_name);
  return text + print_caches(target.caches);
}

std::string tuning_key(const Target &target) {
  return target.is_gpu() ? concat("sm_", target.gpu_level)
                         : concat(target.level().name, print_caches(target.caches));
}

} // namespace reaxis::core
