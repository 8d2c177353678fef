#include "platform/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace cukiln::detail {
namespace {

struct FrameHead {
  std::uint64_t kind;
  std::uint64_t size;
};

constexpr std::uint64_t largest_frame = std::uint64_t{1} << 34;

template <class Byte, class Call>
bool transfer(int socket, Byte* bytes, std::size_t size, Call call) {
  while (size > 0) {
    const auto done = call(socket, bytes, size, MSG_NOSIGNAL);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    size -= done;
  }
  return true;
}

bool await_event(int socket, short event, std::chrono::milliseconds patience) {
  pollfd watched{socket, event, 0};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace

bool Channel::send(std::uint64_t kind, std::string_view body) const {
  const FrameHead head{kind, body.size()};
  return transfer(socket_.number(), reinterpret_cast<const char*>(&head), sizeof(head), ::send) &&
         transfer(socket_.number(), body.data(), body.size(), ::send);
}

std::optional<Channel::Message> Channel::receive() const {
  FrameHead head{};
  if (!transfer(socket_.number(), reinterpret_cast<char*>(&head), sizeof(head), recv) ||
      head.size > largest_frame)
    return std::nullopt;
  Message message{head.kind, std::string(head.size, '\0')};
  if (!transfer(socket_.number(), message.body.data(), head.size, recv)) return std::nullopt;
  return message;
}

bool Channel::wait(std::chrono::milliseconds patience) const {
  return await_event(socket_.number(), POLLIN, patience);
}

bool Channel::closes(std::chrono::milliseconds patience) const {
  return await_event(socket_.number(), POLLRDHUP, patience);
}

}  // namespace cukiln::detail
