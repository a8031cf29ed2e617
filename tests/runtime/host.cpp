// A host for the tests that need a process of their own. It carries out its arguments in order: a
// number transposes a matrix with that many columns and prints how, and a word is a command.

#include "tools/measure/process_usage.h"

#include <csignal>
#include <dlfcn.h>
#include <iostream>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <map>
#include <numeric>
#include <reaxis/reaxis.hpp>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>

namespace {

using namespace reaxis;

Options options;

void require(bool condition, const std::string &what) {
  if (!condition)
    throw std::runtime_error("failed: " + what);
}

Plan plan_for(int64_t size) {
  return Plan(Request(REAXIS_U32, {size + 1, size}).transpose(), options);
}

void check_transposes(const Plan &plan, int64_t columns) {
  const int64_t rows = columns + 1;
  std::vector<uint32_t> src(rows * columns), dst(src.size());
  std::iota(src.begin(), src.end(), 0);
  plan(src.data(), dst.data());
  for (int64_t index = 0; index < rows * columns; ++index)
    if (dst[index] != index % rows * columns + index / rows)
      require(false, "the output is right");
}

void transpose(int64_t columns) {
  const Plan plan = plan_for(columns);
  check_transposes(plan, columns);
  const StageInfo stage = plan.stages().front();
  std::cout << std::array{"generic", "compiled", "disk", "memory"}[int(stage.origin)]
            << (stage.reason.empty() ? "" : ": ") << stage.reason << '\n';
}

/// Has the kernel answer `call` with `verdict` whenever its third argument has all of `bits`.
void restrict_call(uint32_t call, uint32_t bits, uint32_t verdict) {
  std::array<sock_filter, 7> program{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, verdict),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{program.size(), program.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
          "seccomp");
}

void die_before_renaming() {
#ifdef SYS_rename
  restrict_call(SYS_rename, 0, SECCOMP_RET_KILL_PROCESS);
#endif
  restrict_call(SYS_renameat, 0, SECCOMP_RET_KILL_PROCESS);
}

/// Forks while the pool runs, the worker compiles and the queue holds more.
void fork_under_load() {
  options = {.mode = Mode::background, .threads = 3};
  const Plan large = plan_for(600);
  check_transposes(large, 600);
  for (int64_t round = 0; round < 4; ++round) {
    const Plan first = plan_for(20 + round), second = plan_for(30 + round);
    const pid_t child = fork();
    check_transposes(large, 600);
    check_transposes(second, 30 + round);
    first.wait();
    wait();
    require(first.tier() == Backend::mlir && second.tier() == Backend::mlir, "both compile");
    if (child == 0)
      std::exit(0);
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child finishes");
  }
}

void await_file(const char *path) {
  while (!std::filesystem::exists(path))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void pin_to_one_cpu() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  require(sched_setaffinity(0, sizeof one, &one) == 0, "pinning");
}

void limit_file_sizes() {
  const rlimit tiny{100, 100};
  require(setrlimit(RLIMIT_FSIZE, &tiny) == 0, "limiting file sizes");
}

void load_llvm() {
  void *llvm = dlopen(std::getenv("OTHER_LLVM"), RTLD_NOW | RTLD_GLOBAL);
  require(llvm && dlsym(RTLD_DEFAULT, "LLVMContextCreate"), "LLVM is loaded globally");
}

/// Returns once some calls have been made.
void call_for_ever() {
  static std::atomic<int> calls;
  for (const Mode mode : {Mode::block, Mode::background})
    std::thread([mode] {
      for (int64_t size = 600;; ++size, ++calls) {
        Options own = options;
        own.mode = mode;
        check_transposes(Plan(Request(REAXIS_U32, {size + 1, size}).transpose(), own), size);
      }
    }).detach();
  while (calls < 3)
    std::this_thread::yield();
}

void compile_while_cancelled() {
  static reaxis_plan *plan;
  std::thread([] {
    reaxis_request *request = nullptr;
    pthread_cancel(pthread_self());
    reaxis_request_parse("u8[5,7] transpose()", nullptr, &request);
    reaxis_plan_create(request, nullptr, &plan);
    reaxis_request_destroy(request);
    pthread_testcancel();
    std::abort();
  }).join();
  std::cout << (reaxis_plan_tier(plan) == REAXIS_BACKEND_MLIR ? "compiled\n" : "generic\n");
}

void print_children() {
  const pid_t found = waitpid(-1, nullptr, WNOHANG);
  std::cout << (found < 0 ? "no" : found == 0 ? "living" : "dead") << " children\n";
}

std::array<int, 8> own_sockets;

/// Closes all but the standard streams, as a daemon does, and opens sockets under those numbers.
void reuse_descriptors() {
  closefrom(STDERR_FILENO + 1);
  for (size_t index = 0; index < own_sockets.size(); index += 2)
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, &own_sockets[index]) == 0,
            "sockets");
}

void check_descriptors() {
  char byte = 0;
  for (const int socket : own_sockets)
    require(read(socket, &byte, 1) < 0 && errno == EAGAIN, "a socket is open and has had nothing");
  for (size_t index = 0; index < own_sockets.size(); ++index)
    require(write(own_sockets[index], &byte, 1) == 1 && read(own_sockets[index ^ 1], &byte, 1) == 1,
            "a socket still leads to its pair");
  std::cout << "intact\n";
}

void check_descriptors_in_child() {
  if (const pid_t child = fork())
    waitpid(child, nullptr, 0);
  else
    check_descriptors();
}

void print_widest_thread() {
  int widest = 0;
  for (const auto &thread : std::filesystem::directory_iterator("/proc/self/task"))
    if (cpu_set_t cpus;
        sched_getaffinity(std::stoi(thread.path().filename()), sizeof cpus, &cpus) == 0)
      widest = std::max(widest, CPU_COUNT(&cpus));
  std::cout << "CPUs " << widest << '\n';
}

void print_new_threads() {
  static const int64_t at_first = measure::thread_count();
  std::cout << "new threads " << measure::thread_count() - at_first << '\n';
}

const std::map<std::string, void (*)()> commands{
    {"background", [] { options.mode = Mode::background; }},
    {"cache-only", [] { options.mode = Mode::cache_only; }},
    {"three-threads", [] { options.threads = 3; }},
    {"threads", print_new_threads},
    {"workers", [] { std::cout << "workers " << stats().workers_started << '\n'; }},
    {"worker-pid", [] { std::cout << measure::worker_processes().at(0) << '\n'; }},
    {"await-compile", [] { await_file(std::getenv("COMPILING")); }},
    {"no-exec", [] { restrict_call(SYS_mprotect, PROT_EXEC, SECCOMP_RET_ERRNO | EACCES); }},
    {"die-before-renaming", die_before_renaming},
    {"die", [] { raise(SIGKILL); }},
    {"fork", fork_under_load},
    {"pin", pin_to_one_cpu},
    {"limit-files", limit_file_sizes},
    {"llvm", load_llvm},
    {"openmp", [] { require(dlopen("libgomp.so.1", RTLD_NOW), "GCC's OpenMP is installed"); }},
    {"idle-thread", [] { std::thread(pause).detach(); }},
    {"widest-thread", print_widest_thread},
    {"call-for-ever", call_for_ever},
    {"cancelled-compile", compile_while_cancelled},
    {"children", print_children},
    {"adopt-orphans", [] { prctl(PR_SET_CHILD_SUBREAPER, 1); }},
    {"kill-worker", [] { kill(measure::worker_processes().at(0), SIGKILL); }},
    {"reuse-descriptors", reuse_descriptors},
    {"check-descriptors", check_descriptors},
    {"check-descriptors-in-child", check_descriptors_in_child},
    {"ignore-children", [] { signal(SIGCHLD, SIG_IGN); }},
    {"close-stdin", [] { close(STDIN_FILENO); }},
};

} // namespace

int main(int count, char **arguments) try {
  std::cout << std::unitbuf; // Some commands end the process without flushing.
  reaxis_log_set(
      [](void *, reaxis_log_level level, const char *message) {
        if (level == REAXIS_LOG_WARNING)
          std::cout << "warning: " << message << '\n';
      },
      nullptr);
  for (const char *argument : std::span(arguments + 1, count - 1))
    std::isdigit(*argument) ? transpose(std::stoi(argument)) : commands.at(argument)();
} catch (const std::exception &error) {
  std::cout << error.what() << '\n';
  return 1;
}
