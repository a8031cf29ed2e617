#include "tests/cuda/driver/grid.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cstring>
#include <set>
#include <utility>

namespace reaxis::test::gpu {
namespace {

using Space = Instruction::Space;
using Mask = uint32_t;

void for_each_lane(Mask mask, const auto &visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(std::countr_zero(mask));
}

/// Notes who has touched each byte since the last barrier.
class SharedMemory {
public:
  explicit SharedMemory(size_t bytes) : bytes_(bytes), uses_(bytes) {}

  void start_block() { block_start_ = ++epoch_; }
  void pass_barrier() { ++epoch_; }

  std::byte *touch(uint64_t address, size_t bytes, int thread, bool writes) {
    if (address >= bytes_.size() || address + bytes > bytes_.size())
      throw Fault("an access is outside shared memory");
    for (size_t byte = address; byte < address + bytes; ++byte) {
      Use &use = uses_[byte];
      if ((use.written == epoch_ && use.writer != thread) ||
          (writes && use.read == epoch_ && use.reader != thread))
        throw Fault("two threads race in shared memory");
      if (writes) {
        use.written = epoch_;
        use.writer = thread;
        continue;
      }
      if (use.written < block_start_)
        throw Fault("shared memory is read that was never written");
      use.reader = use.read == epoch_ && use.reader != thread ? -1 : thread;
      use.read = epoch_;
    }
    return &bytes_[address];
  }

private:
  struct Use {
    uint32_t written = 0, read = 0;
    int writer = 0, reader = 0; ///< -1 for several.
  };

  std::vector<std::byte> bytes_;
  std::vector<Use> uses_;
  uint32_t epoch_ = 0, block_start_ = 0;
};

struct Warp {
  int first_thread = 0;
  std::vector<Lanes> registers;
  /// The lanes that are at each instruction. Those that are furthest back go first, and so rejoin.
  std::map<size_t, Mask> paths;
  std::map<size_t, Mask> waiting;
  /// For loads and for stores, the bytes that it uses of each sector.
  std::array<std::map<uint64_t, uint32_t>, 2> sectors;
};

class Grid {
public:
  Grid(const Launch &launch, const Memory &memory, TestDriverCounts &counts)
      : launch_(launch), code_(launch.kernel.instructions), memory_(memory), counts_(counts),
        shared_(launch.kernel.shared_bytes) {}

  void run_block(uint64_t block) {
    shared_.start_block();
    std::vector<Warp> waiting;
    bool some_have_left = false;
    const auto advance = [&](Warp warp) {
      some_have_left |= run_to_barrier(warp);
      if (warp.waiting.empty())
        retire(std::move(warp));
      else
        waiting.push_back(std::move(warp));
    };
    for (uint64_t first = 0; first < launch_.threads; first += lane_count)
      advance(start_warp(block, int(first)));
    while (!waiting.empty()) {
      for (const Warp &warp : waiting)
        if (some_have_left || warp.waiting.size() > 1 ||
            warp.waiting.begin()->first != waiting.front().waiting.begin()->first)
          throw Fault("not every thread reaches a barrier");
      shared_.pass_barrier();
      for (Warp &warp : std::exchange(waiting, {})) {
        warp.paths = std::exchange(warp.waiting, {});
        advance(std::move(warp));
      }
    }
  }

private:
  Warp start_warp(uint64_t block, int first_thread) {
    Warp warp{first_thread};
    if (spare_registers_.empty()) {
      Lanes noise;
      noise.fill(0xdeadbeefdeadbeef);
      warp.registers.assign(launch_.kernel.register_count, noise);
      for (const auto &[value, number] : launch_.kernel.constants)
        warp.registers[number].fill(value);
    } else {
      warp.registers = std::move(spare_registers_.back());
      spare_registers_.pop_back();
    }
    warp.registers[Kernel::block_register].fill(block);
    Mask lanes = 0;
    for (int lane = 0; lane < lane_count; ++lane) {
      warp.registers[Kernel::thread_register][lane] = first_thread + lane;
      lanes |= Mask(uint64_t(first_thread) + lane < launch_.threads) << lane;
    }
    warp.paths = {{0, lanes}};
    return warp;
  }

  void retire(Warp warp) {
    for (const auto &sectors : warp.sectors) {
      for (const auto &[sector, used] : sectors) {
        counts_.sector_bytes += 32;
        counts_.useful_bytes += std::popcount(used);
      }
    }
    spare_registers_.push_back(std::move(warp.registers));
  }

  /// Returns whether any lane has left the kernel.
  bool run_to_barrier(Warp &warp) {
    bool has_left = false;
    while (!warp.paths.empty()) {
      size_t place = warp.paths.begin()->first;
      Mask lanes = warp.paths.begin()->second;
      warp.paths.erase(warp.paths.begin());
      while (lanes != 0 && (warp.paths.empty() || place < warp.paths.begin()->first)) {
        const Instruction &step = code_[place];
        place = step.next;
        Mask active = lanes;
        if (step.guard >= 0)
          for_each_lane(lanes, [&](int lane) {
            active ^= Mask(bool(warp.registers[step.guard][lane] & 1) == step.guard_is_negated)
                      << lane;
          });
        if (active == 0)
          continue;
        if (step.kind < Instruction::Kind::branch) {
          execute(step, warp, active);
        } else if (step.kind == Instruction::Kind::branch && active == lanes) {
          place = step.offset;
        } else {
          lanes &= ~active;
          has_left |= step.kind == Instruction::Kind::exit;
          if (step.kind == Instruction::Kind::branch)
            warp.paths[step.offset] |= active;
          else if (step.kind == Instruction::Kind::barrier)
            warp.waiting[place] |= active;
        }
      }
      if (lanes != 0)
        warp.paths[place] |= lanes;
    }
    return has_left;
  }

  void execute(const Instruction &step, Warp &warp, Mask active) {
    Lanes *registers = warp.registers.data();
    if (step.kind == Instruction::Kind::compute) {
      Lanes computed, &result = registers[step.results.front()];
      step.operation(step, registers, computed);
      if (active == ~Mask{0})
        result = computed;
      else
        for_each_lane(active, [&](int lane) { result[lane] = computed[lane]; });
    } else if (step.kind == Instruction::Kind::pack) {
      const Type part{'b', step.type.bits / int(step.source_count)};
      for_each_lane(active, [&](int lane) {
        uint64_t whole = 0;
        for (size_t index = 0; index < step.source_count; ++index)
          whole |= part.extend(registers[step.sources[index]][lane]) << index * part.bits;
        registers[step.results.front()][lane] = whole;
      });
    } else if (step.kind == Instruction::Kind::unpack) {
      for_each_lane(active, [&](int lane) {
        const uint64_t whole = registers[step.sources.front()][lane];
        for (size_t index = 0; index < step.results.size(); ++index)
          registers[step.results[index]][lane] =
              whole >> index * step.type.bits / step.results.size();
      });
    } else {
      try {
        access(step, warp, active);
      } catch (const Fault &fault) {
        throw Fault(std::string(fault.what()) + ", at '" + step.text + "' in " +
                    launch_.kernel.name);
      }
    }
  }

  void access(const Instruction &step, Warp &warp, Mask active) {
    const bool writes = step.kind == Instruction::Kind::store;
    const size_t each = step.type.bits / 8,
                 count = writes ? step.source_count : step.results.size();
    const size_t bytes = each * count;
    Lanes addresses;
    for_each_lane(active, [&](int lane) {
      const uint64_t address = addresses[lane] = warp.registers[step.address][lane] + step.offset;
      if ((address & (bytes - 1)) != 0)
        throw Fault("an access is misaligned");
      std::byte *data = step.space == Space::shared
                            ? shared_.touch(address, bytes, warp.first_thread + lane, writes)
                        : step.space == Space::global ? locate_global(address, bytes)
                                                      : locate_parameter(address, bytes, writes);
      for (size_t index = 0; index < count; ++index, data += each) {
        uint64_t value = 0;
        if (writes) {
          std::memcpy(data, &warp.registers[step.sources[index]][lane], each);
        } else {
          std::memcpy(&value, data, each);
          warp.registers[step.results[index]][lane] = step.type.extend(value);
        }
      }
      if (launch_.sampled_blocks > 0 && step.space == Space::global)
        warp.sectors[writes][address / 32] |= ((uint32_t{1} << bytes) - 1) << address % 32;
    });
    if (launch_.sampled_blocks > 0 && step.space == Space::shared)
      count_passes(addresses, active, bytes);
  }

  /// Accesses of 8 and 16 bytes are served for a half and a quarter of the warp at a time.
  void count_passes(const Lanes &addresses, Mask active, size_t bytes) {
    const size_t words = std::max<size_t>(bytes / 4, 1), lanes = lane_count / words;
    for (size_t first = 0; first < lane_count; first += lanes) {
      const Mask part = active & (~Mask{0} >> (lane_count - lanes)) << first;
      std::array<std::set<uint64_t>, 32> banks;
      for_each_lane(part, [&](int lane) {
        for (uint64_t word = addresses[lane] / 4; word < addresses[lane] / 4 + words; ++word)
          banks[word % 32].insert(word);
      });
      counts_.shared_accesses += part != 0 ? 1 : 0;
      counts_.shared_passes += std::ranges::max(banks, {}, &std::set<uint64_t>::size).size();
    }
  }

  std::byte *locate_global(uint64_t address, size_t bytes) {
    const auto holds = [&](const Allocation *holder) {
      return holder && address >= holder->first_allowed && address < holder->end_allowed &&
             address + bytes <= holder->end_allowed;
    };
    if (!holds(last_used_))
      last_used_ = memory_.find(address);
    if (!holds(last_used_))
      throw Fault("an access is out of bounds");
    if (last_used_->device >= 0 && last_used_->device != launch_.device)
      throw Fault("an access is to another device's memory");
    return last_used_->storage + (address - last_used_->address);
  }

  std::byte *locate_parameter(uint64_t address, size_t bytes, bool writes) const {
    if (writes || address >= launch_.parameters.size() ||
        address + bytes > launch_.parameters.size())
      throw Fault("an access is no read of the parameters");
    return const_cast<std::byte *>(&launch_.parameters[address]);
  }

  const Launch &launch_;
  const std::vector<Instruction> &code_;
  const Memory &memory_;
  TestDriverCounts &counts_;
  SharedMemory shared_;
  const Allocation *last_used_ = nullptr;
  std::vector<std::vector<Lanes>> spare_registers_;
};

/// A GPU does not know the host's floating-point mode.
class DefaultRounding {
public:
  DefaultRounding() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultRounding() { std::fesetenv(&before_); }

private:
  std::fenv_t before_;
};

} // namespace

void run_grid(const Launch &launch, const Memory &memory, TestDriverCounts &counts) {
  const DefaultRounding rounding;
  Grid grid(launch, memory, counts);
  if (launch.sampled_blocks == 0 || launch.blocks <= launch.sampled_blocks) {
    // Backwards, since nothing promises an order.
    for (uint64_t block = launch.blocks; block-- > 0;)
      grid.run_block(block);
    return;
  }
  // Steps of the golden ratio fall in with no period of the tiles.
  for (uint64_t sample = 0; sample < launch.sampled_blocks; ++sample)
    grid.run_block((sample * 0x9e3779b97f4a7c15 >> 32) * launch.blocks >> 32);
}

} // namespace reaxis::test::gpu
