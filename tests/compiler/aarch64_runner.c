// Runs one kernel call under qemu-aarch64, with no C library. Standard input is a file that starts
// with the offsets below and holds the kernel's image and every buffer.

#include <stdint.h>

struct Call {
  int64_t file_bytes, entry, src, dst, extents, factors, first_task, end_task, task_count;
  int64_t operands[8];
};

struct Params {
  const void *extents, *factors;
  int64_t choice;
  const char *const *operands;
};

typedef int64_t Kernel(const void *, void *, const struct Params *, int64_t, int64_t);

#ifdef __aarch64__
static long system_call(long number, long a0, long a1, long a2, long a3) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a0;
  register long x1 __asm__("x1") = a1;
  register long x2 __asm__("x2") = a2;
  register long x3 __asm__("x3") = a3;
  register long x4 __asm__("x4") = 0;
  register long x5 __asm__("x5") = 0;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

static char *map_input(long bytes) {
  enum { mmap_call = 222, read_write_execute = 7, shared = 1 };
  return (char *)system_call(mmap_call, 0, bytes, read_write_execute, shared);
}

void _start(void) {
  enum { exit_call = 93 };
  char *file = map_input(((struct Call *)map_input(sizeof(struct Call)))->file_bytes);
  struct Call *call = (struct Call *)file;
  const char *operands[8];
  for (int index = 0; index < 8; ++index)
    operands[index] = file + call->operands[index];
  const struct Params params = {file + call->extents, file + call->factors, 0, operands};
  call->task_count = ((Kernel *)(file + call->entry))(file + call->src, file + call->dst, &params,
                                                      call->first_task, call->end_task);
  system_call(exit_call, 0, 0, 0, 0);
}
#endif
