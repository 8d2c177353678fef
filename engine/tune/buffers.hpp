#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cukiln/tune.hpp"
#include "tune/compare.hpp"

namespace cukiln::detail {

/// The buffers that a kernel may write: what they held at first, and what they should hold after.
class TunedBuffers {
 public:
  /// Throws `invalid-argument` if the kernel may write to memory of unknown size. Of an overloaded
  /// kernel there is no `signature`, and every buffer that is not const counts.
  TunedBuffers(const Engine& engine, const TuneOptions& options,
               const std::optional<Signature>& signature);

  /// The size of each buffer among the arguments, in bytes.
  static std::vector<std::size_t> sizes_in(const TuneOptions& options);

  void restore(StreamRef stream) const;
  /// Takes what they hold now for the right output. Returns whether that differs from the input.
  bool take_reference();
  bool has_reference() const { return has_reference_; }
  /// Throws `wrong-output`.
  void check() const;

 private:
  struct Entry {
    std::string name;
    View<std::byte> memory;
    Type element;
    std::string type_name;
    bool is_compared;
    Buffer<std::byte> on_device{};
    std::vector<std::byte> on_host{};  ///< If the device has no room.
    std::optional<Expectation> expectation{};
  };

  void add(const Engine& engine, const Argument& argument, std::string name,
           const Parameter* parameter, bool is_compared);
  bool covers(std::uint64_t address) const;

  std::optional<double> tolerance_;
  std::vector<Entry> entries_;
  bool has_reference_ = false;
};

}  // namespace cukiln::detail
