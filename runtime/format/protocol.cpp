#include "runtime/format/protocol.h"

#include "runtime/core/support/overloaded.h"
#include "runtime/format/record.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <poll.h>
#include <sys/socket.h>

namespace reaxis::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Length = uint32_t;

constexpr Length max_message_bytes = 64 << 20;

/// Times travel as whole picoseconds, which no locale can spell differently.
constexpr double ticks_per_second = 1e12;

std::string ticks(double seconds) {
  return std::to_string(seconds > 0 ? std::llround(std::min(seconds * ticks_per_second, 9e18)) : 0);
}

double seconds(const Record &record, std::string_view name) {
  return double(record.number(name)) / ticks_per_second;
}

Record encode(const Message &message) {
  return core::match(
      message, [](const Hello &hello) { return Record{"hello", {{"build", hello.build_id}}}; },
      [](const Order &order) {
        Record record{
            "order",
            {{"tuning", ticks(order.tuning_seconds)}, {"scope", std::to_string(int(order.scope))}}};
        record.fields.emplace_back("threads", std::to_string(order.trial.threads));
        record.fields.emplace_back("offset", std::to_string(order.trial.dst_offset_bytes));
        for (const int64_t extent : order.trial.extents)
          record.fields.emplace_back("extent", std::to_string(extent));
        add_spec(record, order.spec);
        return record;
      },
      [](const Progress &progress) {
        return Record{"progress",
                      {{"tried", std::to_string(progress.candidates_tried)},
                       {"elapsed", ticks(progress.elapsed_seconds)},
                       {"default", ticks(progress.default_seconds)},
                       {"best", ticks(progress.best_seconds)}}};
      },
      [](const core::Kernel &kernel) {
        Record record{"kernel"};
        add_kernel(record, kernel);
        return record;
      },
      [](const core::Error &error) {
        return Record{"error", {{"fault", std::to_string(int(error.fault()))}}, error.what()};
      });
}

core::TrialCall read_trial(const Record &record) {
  core::TrialCall call{{}, record.number("threads"), record.number("offset")};
  for (const std::string &extent : record.texts("extent"))
    call.extents.push_back(std::stoll(extent));
  return call;
}

Message decode(const Record &record) {
  if (record.title == "hello")
    return Hello{record.text("build")};
  if (record.title == "order")
    return Order{read_spec(record), seconds(record, "tuning"), read_scope(record),
                 read_trial(record)};
  if (record.title == "progress")
    return Progress{record.number("tried"), seconds(record, "elapsed"), seconds(record, "default"),
                    seconds(record, "best")};
  if (record.title == "kernel")
    return read_kernel(record);
  if (record.title == "error" && record.number("fault") <= int(core::Fault::internal))
    return core::Error(core::Fault(record.number("fault")), record.payload);
  core::fail(core::Fault::internal, "a message is of no known kind");
}

std::optional<Silence> receive_exactly(const os::KeptDescriptor &socket, std::span<std::byte> rest,
                                       Seconds &patience) {
  // Counted in slices, so that time for which both ends were frozen does not pass for a hang.
  constexpr Seconds slice{0.25};
  while (!rest.empty()) {
    if (patience <= Seconds::zero())
      return Silence::timed_out;
    pollfd readable{socket.get(), POLLIN, 0};
    const auto start = Clock::now();
    poll(&readable, 1,
         int(std::chrono::ceil<std::chrono::milliseconds>(std::min(patience, slice)).count()));
    patience -= std::min<Seconds>(Clock::now() - start, slice);
    const ssize_t count = recv(socket.get(), rest.data(), rest.size(), MSG_DONTWAIT);
    if (count > 0)
      rest = rest.subspan(count);
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
      return Silence::closed;
  }
  return std::nullopt;
}

} // namespace

bool send_message(const os::KeptDescriptor &socket, const Message &message) {
  std::string bytes = to_string(encode(message));
  const auto length = Length(bytes.size());
  bytes.insert(0, reinterpret_cast<const char *>(&length), sizeof length);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = send(socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      return false;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::variant<Message, Silence> receive_message(const os::KeptDescriptor &socket,
                                               double timeout_seconds) {
  Seconds patience(timeout_seconds);
  Length length = 0;
  if (const auto silence =
          receive_exactly(socket, std::as_writable_bytes(std::span(&length, 1)), patience))
    return *silence;
  if (length > max_message_bytes)
    core::fail(core::Fault::internal, "a message claims to be ", length, " bytes long");
  std::string bytes(length, '\0');
  if (const auto silence =
          receive_exactly(socket, std::as_writable_bytes(std::span(bytes)), patience))
    return *silence;
  return decode(parse_record(bytes));
}

} // namespace reaxis::runtime
