#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "staging.hpp"

namespace cukiln::python {

/// The Python values that one piece of work uses. First they are read, with the GIL. Then they are
/// placed on the device, and give their arguments and memory, without it.
class Operands {
 public:
  /// `callee` names the work, and must outlive this. With `gives_bounds`, the engine is told the
  /// bounds of other frameworks' arrays.
  Operands(const Held<Engine>& engine, const std::string& callee, bool gives_bounds = false)
      : engine_(engine), callee_(callee), gives_bounds_(gives_bounds) {}

  // One of these three gives `arguments`. `wanted` is null if the type is not known.
  void read_arguments(std::span<PyObject* const> values, const Signature& signature);
  void read_argument(nb::handle value, const Layout* wanted, std::size_t position);
  void read_value(nb::handle value, const Layout* wanted, const std::string& name);

  /// An array of `type`, or of any type. Returns its number among the arrays.
  std::size_t add_array(nb::handle value, std::optional<DataType> type, bool is_written,
                        const std::string& name);
  const Array& array(std::size_t number) const { return arrays_[number].array; }
  std::vector<const Array*> device_arrays() const;
  /// Throws if a host array is among them. `reason` follows "but".
  void require_device_arrays(const char* reason) const;
  /// Null unless there are host arrays.
  Staging* staging() const {
    return placed_ && !placed_->staging.empty() ? &placed_->staging : nullptr;
  }

  /// Copies host arrays to the device, and completes the arguments. Call it once.
  void place();
  std::span<const Argument> arguments() const { return {values_.data(), argument_count_}; }
  const View<std::byte>& memory(std::size_t number) const;
  Argument as_argument(std::size_t number) const;

  /// With the GIL. Places the operands, and has `queue` queue the work in `stream`, or else in the
  /// current stream of the arrays' framework. It waits only if there are host arrays. Returns the
  /// stream.
  template <class Queue>
  StreamRef run(const std::optional<StreamRef>& stream, const Queue& queue) {
    const auto chosen = stream ? *stream : stream_of_arrays();
    unlocked([&] {
      const auto others = begin(chosen, stream.has_value());
      queue(chosen);
      end(chosen, stream ? Streams() : others);
    });
    keep_arrays(chosen);
    return chosen;
  }

 private:
  using Streams = std::vector<CUstream_st*>;
  static constexpr std::size_t none = SIZE_MAX;

  /// A name is put together only for an error.
  struct Name {
    std::size_t position = 0;  // Of an argument.
    std::size_t text = none;   // Otherwise, its place in `names_`.
  };
  struct UsedArray {
    Array array;
    Name name;
    std::size_t value = none;  // Its place in `values_`.
    std::size_t alignment = 1;
    View<std::byte> memory{};  // Unless it is a buffer of ours.
  };
  struct Member {
    std::size_t offset;
    DataType type;
    std::size_t value;
    Name name;
  };
  struct Struct {
    std::size_t value;
    std::size_t bytes;
    std::vector<Member> members{};
  };
  /// What the engine has made for the arrays.
  struct Placed {
    Staging staging{};
    std::vector<Buffer<std::byte>> bounds{};
  };

  Name add_name(std::string text);
  std::string text_of(Name name) const;
  /// Appends to `values_`. An array or a struct gets a stand-in, until `place`.
  void read(nb::handle value, const Layout* wanted, Name name);
  void read_object(nb::handle value, const Layout* wanted, Name name);
  void read_members(nb::handle value, const Layout* wanted, Name name);
  void take(UsedArray& used, const Layout* wanted, bool is_written);
  void read_put_off();

  StreamRef stream_of_arrays() const;
  /// Returns the other streams that the work has been made to wait for.
  Streams begin(StreamRef stream, bool is_given);
  void end(StreamRef stream, const Streams& waiting);
  void keep_arrays(StreamRef stream) const;

  /// A struct's members are read last, so that the arguments lie side by side.
  struct PutOff {
    nb::object leaves;
    std::size_t structure;
    Name name;
  };

  const Held<Engine>& engine_;
  const std::string& callee_;
  bool gives_bounds_;
  std::size_t argument_count_ = 0;
  std::vector<Argument> values_;
  std::vector<UsedArray> arrays_;
  std::vector<std::string> names_;
  std::vector<Struct> structs_;
  std::vector<PutOff> put_off_;
  Held<Placed> placed_;
};

}  // namespace cukiln::python
