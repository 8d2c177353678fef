#include "platform/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "platform/host_call.hpp"

namespace cukiln::detail {
namespace {

struct FrameHead {
  std::uint64_t kind;
  std::uint64_t size;
};

constexpr std::uint64_t largest_frame = std::uint64_t{1} << 34;

bool await_event(const KeptDescriptor& socket, short event, std::chrono::milliseconds time) {
  pollfd watched{socket.get().number(), event, 0};
  return watched.fd < 0 || poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

template <class Byte, class Call>
bool transfer(const KeptDescriptor& socket, Byte* bytes, std::size_t size, Call call,
              const Channel::Patience& patience) {
  constexpr short event = std::is_const_v<Byte> ? POLLOUT : POLLIN;
  for (bool has_peer = true; size > 0;) {  // A peer that is gone may have sent more first.
    const auto done = call(socket.get().number(), bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (done > 0) {
      bytes += done;
      size -= done;
    } else if (done == 0 || errno != EAGAIN || !has_peer) {
      return false;
    } else if (!await_event(socket, event, patience ? wait_step : std::chrono::minutes(1))) {
      has_peer = !patience || patience();
    }
  }
  return true;
}

}  // namespace

bool Channel::send(std::uint64_t kind, std::string_view body, const Patience& patience) const {
  const FrameHead head{kind, body.size()};
  return transfer(socket_, reinterpret_cast<const char*>(&head), sizeof(head), ::send, patience) &&
         transfer(socket_, body.data(), body.size(), ::send, patience);
}

std::optional<Channel::Message> Channel::receive(const Patience& patience) const {
  FrameHead head{};
  if (!transfer(socket_, reinterpret_cast<char*>(&head), sizeof(head), recv, patience) ||
      head.size > largest_frame)
    return std::nullopt;
  Message message{head.kind, std::string(head.size, '\0')};
  if (!transfer(socket_, message.body.data(), head.size, recv, patience)) return std::nullopt;
  return message;
}

bool Channel::wait(std::chrono::milliseconds patience) const {
  return await_event(socket_, POLLIN, patience);
}

bool Channel::closes(std::chrono::milliseconds patience) const {
  return await_event(socket_, POLLRDHUP, patience);
}

}  // namespace cukiln::detail
