#include "runtime/cache/lessons.h"

#include "runtime/cache/disk_cache.h"
#include "runtime/process/sync.h"

namespace reaxis::runtime::lessons {
namespace {

struct Pupil {
  core::KernelSpec spec;
  std::weak_ptr<Learner> learner;
};

struct Register {
  StateMutex mutex;
  std::vector<Pupil> pupils;
  std::atomic<uint64_t> saved_count = 0;
};
Register &pupils = *new Register;

std::vector<std::pair<core::KernelSpec, std::vector<Lesson>>> take_new_lessons() {
  std::vector<std::pair<core::KernelSpec, std::vector<Lesson>>> taken;
  const std::lock_guard lock(pupils.mutex);
  for (const Pupil &pupil : pupils.pupils)
    if (const std::shared_ptr<Learner> learner = pupil.learner.lock())
      if (std::vector<Lesson> lessons = learner->take_new_lessons(); !lessons.empty())
        taken.emplace_back(pupil.spec, std::move(lessons));
  return taken;
}

[[gnu::destructor]] void save_at_exit() { save(); }

} // namespace

void watch(core::KernelSpec spec, const std::shared_ptr<Learner> &learner) {
  const std::lock_guard lock(pupils.mutex);
  if (pupils.pupils.size() == pupils.pupils.capacity())
    std::erase_if(pupils.pupils, [](const Pupil &pupil) { return pupil.learner.expired(); });
  pupils.pupils.push_back({std::move(spec), learner});
}

void save() noexcept {
  const uint64_t count = Learner::lesson_count();
  if (count == pupils.saved_count || count == pupils.saved_count.exchange(count))
    return;
  try {
    for (const auto &[spec, lessons] : take_new_lessons())
      disk_cache::save_lessons(spec, lessons);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): they can be learned again.
  }
}

} // namespace reaxis::runtime::lessons
