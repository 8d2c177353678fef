#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/reach.hpp"

namespace cukiln::detail {

/// Memory, and what it held before any launch.
class SavedMemory {
 public:
  SavedMemory(const Engine& engine, View<std::byte> memory);

  const View<std::byte>& memory() const { return memory_; }
  Bytes initial() const { return on_device_.empty() ? on_host_ : on_device_.download(); }
  void restore(StreamRef stream) const;

 private:
  View<std::byte> memory_;
  Buffer<std::byte> on_device_;
  Bytes on_host_;  // If the device has no room.
};

/// A variable that a candidate's kernel may write.
struct SavedVariable {
  std::string name;
  SharedLayout layout;
  bool is_compared;
  SavedMemory saved;
};

/// A `wrong-output` error.
struct WrongOutput : Error {
  using Error::Error;
  bool has_number_for_nan = false;
};

/// All that a kernel may write: what it held at first, and what it should hold after a launch.
class Outputs {
 public:
  Outputs(const Engine& engine, const TuneOptions& options);

  /// Saves what a kernel can reach, and returns the variables of its module. The buffers must be as
  /// they were at first.
  std::vector<SavedVariable> add(const Kernel& kernel);
  void restore(StreamRef stream) const;

  bool has_expected_buffers() const { return has_expected_buffers_; }
  bool has_expected_variables() const { return variables_.has_value(); }
  // These take what is there now for the right output.
  void expect_buffers();
  void expect_variables(const std::vector<SavedVariable>& variables);

  /// Whether the right output differs from the input.
  bool has_changed() const { return has_changed_; }
  /// The first output in which all the floats that were written are NaN; empty if none.
  const std::string& filled_with_nan() const { return filled_with_nan_; }

  // These throw WrongOutput.
  void check_buffers() const;
  void check_variables(const std::vector<SavedVariable>& variables) const;

 private:
  struct SavedBuffer {
    const Region* region;
    SavedMemory saved;
    std::optional<Expectation> expectation{};
  };

  bool note_change(const std::string& name, const Bytes& initial, const Expectation& now);
  Bytes without_scratch(const SavedBuffer& buffer, const Bytes& otherwise) const;

  const Engine engine_;
  const TuneOptions& options_;
  Reach reach_;
  std::optional<std::string> signature_;
  std::vector<View<std::byte>> scratch_;
  std::set<const Region*> saved_;
  std::vector<SavedBuffer> buffers_;
  bool has_expected_buffers_ = false;
  /// Those that the reference changes, by name. Any other must stay as it is.
  std::optional<std::map<std::string, Expectation>> variables_;
  bool has_changed_ = false;
  std::string filled_with_nan_;
};

}  // namespace cukiln::detail
