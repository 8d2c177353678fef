#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace cukiln::detail {

/// Whole messages over a socket. A peer that is gone raises no SIGPIPE.
class Channel {
 public:
  struct Message {
    std::uint64_t kind = 0;
    std::string body{};
  };

  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  bool send(std::uint64_t kind, std::string_view body = {}) const;
  /// Nothing if the peer is gone.
  std::optional<Message> receive() const;
  /// Whether `receive` has an answer within that time.
  bool wait(std::chrono::milliseconds patience) const;
  /// Whether the peer closes its end within that time.
  bool closes(std::chrono::milliseconds patience) const;

 private:
  Descriptor socket_;
};

}  // namespace cukiln::detail
