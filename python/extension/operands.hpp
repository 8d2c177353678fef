#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "staging.hpp"

namespace cukiln::python {

/// The Python values that one piece of work uses. First they are added, with the GIL. Then they are
/// placed on the device, and give their arguments and memory, without it.
class Operands {
 public:
  /// `callee` names the work, and must outlive this. With `gives_bounds`, the engine is told the
  /// bounds of other frameworks' arrays.
  Operands(const Held<Engine>& engine, const std::string& callee, bool gives_bounds = false)
      : engine_(engine), callee_(callee), gives_bounds_(gives_bounds) {}
  Operands(Operands&&) = default;

  /// Each returns the operand's number. `wanted` is null if the type is not known.
  std::size_t add_argument(nb::handle value, const Layout* wanted, std::size_t position);
  /// Adds the arguments of a kernel, and returns their numbers.
  std::vector<std::size_t> add_arguments(nb::handle values, const Signature& signature);
  std::size_t add_value(nb::handle value, const Layout* wanted, std::string name);
  /// An array of `type`, or of any type.
  std::size_t add_array(nb::handle value, std::optional<DataType> type, bool is_written,
                        std::string name);

  const Array& array(std::size_t operand) const { return operands_[operand].array.value(); }
  /// Throws if a host array is among them. `reason` follows "but".
  void require_device_arrays(const char* reason) const;
  std::vector<const Array*> device_arrays() const;
  /// Null unless there are host arrays.
  Staging* staging() const {
    return placed_ && !placed_->staging.empty() ? &placed_->staging : nullptr;
  }

  /// Copies host arrays to the device. Call it once.
  void place();
  Argument argument(std::size_t operand) const;
  std::vector<Argument> arguments(const std::vector<std::size_t>& operands) const;
  const View<std::byte>& memory(std::size_t operand) const;

  /// With the GIL. Places the operands, and has `queue` queue the work in `stream`, or else in the
  /// current stream of the arrays' framework. It waits only if there are host arrays. Returns the
  /// stream.
  template <class Queue>
  StreamRef run(const std::optional<StreamRef>& stream, const Queue& queue) {
    const auto chosen = stream ? *stream : stream_of_arrays();
    unlocked([&] {
      begin(chosen, stream.has_value());
      queue(chosen);
      end(chosen, stream.has_value());
    });
    keep_arrays(chosen);
    return chosen;
  }

 private:
  struct Member {
    std::size_t offset;
    DataType type;
    std::size_t operand;
  };
  struct Operand {
    std::size_t position = 0;
    std::string name{};  // Empty for a kernel's argument, which is named only if need be.
    std::optional<Argument> value{};
    std::optional<Array> array{};
    std::size_t alignment = 1;
    View<std::byte> memory{};  // Of an array that is no buffer of ours.
    std::size_t struct_bytes = 0;
    std::vector<Member> members{};
  };
  /// What the engine has made for them.
  struct Placed {
    Staging staging{};
    std::vector<Buffer<std::byte>> bounds{};
  };

  std::size_t add(nb::handle value, const Layout* wanted, std::size_t position, std::string name);
  void read(std::size_t operand, nb::handle value, const Layout* wanted);
  void read_members(std::size_t operand, nb::handle value, const Layout* wanted);
  void take_array(Operand& operand, Array array, const Layout* wanted, bool is_written);
  std::string name_of(const Operand& operand) const;
  Placed& placed();

  StreamRef stream_of_arrays() const;
  std::vector<CUstream_st*> other_streams(StreamRef stream, bool is_given) const;
  void begin(StreamRef stream, bool is_given);
  void end(StreamRef stream, bool is_given);
  void keep_arrays(StreamRef stream) const;

  const Held<Engine>& engine_;
  const std::string& callee_;
  bool gives_bounds_;
  std::vector<Operand> operands_;
  std::vector<nb::object> members_;  // So that no member is destroyed before its struct is used.
  Held<Placed> placed_;
};

}  // namespace cukiln::python
