#include "runtime/cache/failure.h"

#include "runtime/process/settings.h"
#include "runtime/process/sync.h"

namespace reaxis::runtime {
namespace {

constexpr std::chrono::seconds shortest_pause{2};
constexpr auto never = Failure::Clock::time_point::max();

/// Guards what is not atomic in every Failure.
StateMutex &mutex = *new StateMutex;

bool refuses_request(const core::Error &error) {
  return error.fault() != core::Fault::unavailable && error.fault() != core::Fault::internal;
}

} // namespace

bool Failure::record(const core::Error &error, Clock::duration spent) {
  const std::lock_guard lock(mutex);
  const bool is_new = !error_ || std::string_view(error_->what()) != error.what();
  error_ = error;
  // The pause grows with the time lost, so a worker that always hangs holds up less and less.
  total_spent_ = (is_new ? Clock::duration{} : total_spent_) + spent;
  settings_version_ = settings_version();
  lapses_at_ = refuses_request(error)
                   ? never
                   : Clock::now() + std::max<Clock::duration>(shortest_pause, total_spent_);
  return is_new;
}

bool Failure::holds() const {
  const Clock::time_point lapses_at = lapses_at_;
  return lapses_at == never ||
         (lapses_at != Clock::time_point::min() && settings_version_ == settings_version() &&
          Clock::now() < lapses_at);
}

std::optional<core::Error> Failure::error() const {
  const std::lock_guard lock(mutex);
  return error_;
}

} // namespace reaxis::runtime
