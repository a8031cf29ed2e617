#pragma once

#include <cstdint>

namespace reaxis::os {

/// While it lives, this thread rounds to nearest even, keeps subnormals and traps on nothing,
/// whatever the host has set. It costs next to nothing where that holds already.
class DefaultFloatMode {
public:
  explicit DefaultFloatMode(bool wanted = true) : saved_(wanted ? read() : standard) {
    if (differs())
      write(standard);
  }
  ~DefaultFloatMode() {
    if (differs())
      write(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  DefaultFloatMode &operator=(const DefaultFloatMode &) = delete;

private:
#if defined(__x86_64__)
  using Register = uint32_t;
  static constexpr Register standard = 0x1f80, status_flags = 0x3f;

  static Register read() { return __builtin_ia32_stmxcsr(); }
  static void write(Register value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#else
  using Register = uint64_t;
  static constexpr Register standard = 0, status_flags = 0;

  static Register read() {
    Register value = 0;
    asm volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static void write(Register value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif

  bool differs() const { return (saved_ & ~status_flags) != standard; }

  Register saved_;
};

} // namespace reaxis::os
