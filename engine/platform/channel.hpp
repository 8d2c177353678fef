#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "platform/fork.hpp"

namespace cukiln::detail {

/// Whole messages over a socket. A peer that is gone raises no SIGPIPE.
class Channel {
 public:
  struct Message {
    std::uint64_t kind = 0;
    std::string body{};
  };

  /// Is called every `wait_step` of a wait. It returns whether the peer is still there, and throws
  /// to give up. Without one, the wait has no end.
  using Patience = std::function<bool()>;

  explicit Channel(KeptDescriptor socket = {}) : socket_(std::move(socket)) {}

  bool send(std::uint64_t kind, std::string_view body = {}, const Patience& patience = {}) const;
  /// Nothing if the peer is gone.
  std::optional<Message> receive(const Patience& patience = {}) const;
  /// Whether `receive` has an answer within that time.
  bool wait(std::chrono::milliseconds patience) const;
  /// Whether the peer closes its end within that time.
  bool closes(std::chrono::milliseconds patience) const;

 private:
  KeptDescriptor socket_;
};

}  // namespace cukiln::detail
