// Reaxis as an inference engine uses it: no call waits for the compiler, the sequence length is
// given at the call, and the work runs on the engine's threads.

#include <reaxis/reaxis.hpp>

#include <iostream>
#include <numeric>
#include <thread>

namespace {

constexpr int engine_threads = 2;

/// Stands for the engine's own parallel loop.
void parallel_for(void *, void (*body)(void *, size_t), void *argument, size_t count) {
  std::vector<std::jthread> threads;
  threads.reserve(engine_threads);
  for (size_t first = 0; first < engine_threads; ++first)
    threads.emplace_back([=] {
      for (size_t index = first; index < count; index += engine_threads)
        body(argument, index);
    });
}

} // namespace

int main() try {
  // When the model loads.
  const reaxis::Plan plan("i32[8,?,128] transpose(-1,-2)",
                          {.mode = reaxis::Mode::background, .threads = engine_threads});

  // For each request.
  for (const int64_t length : {1, 77, 300, 1024}) {
    std::vector<int32_t> keys(8 * length * 128), transposed(keys.size());
    std::iota(keys.begin(), keys.end(), 0);
    plan(keys.data(), transposed.data(), {.extents = {length}, .parallel_for = parallel_for});

    const bool generic = plan.tier() == reaxis::Backend::generic;
    std::cout << "length " << length << (generic ? ": generic kernel\n" : ": compiled kernel\n");
    for (int64_t index = 0; index < std::ssize(keys); ++index) {
      const int64_t head = index / (128 * length), feature = index / length % 128;
      if (transposed[index] != keys[(head * length + index % length) * 128 + feature])
        return 1;
    }
    if (length == 77)
      plan.wait(); // Only so that this short program shows both tiers.
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
