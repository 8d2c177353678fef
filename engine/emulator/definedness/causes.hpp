#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "image/blame.hpp"

namespace cukiln::detail::emulator {

class Program;

/// A step in the history of an undefined value, for its report.
struct Cause : std::enable_shared_from_this<Cause> {
  enum class Kind {
    buffer_read,
    heap_read,
    shared_read,
    local_read,
    unset_variable,
    absent_lane,
    allocation,
    store,
  };

  Kind kind{};
  const Program* program = nullptr;  ///< Null once that is unloaded. Then `placed` is set.
  CallStack stack{};
  std::string object{};  ///< What was read.
  std::uint64_t size = 0;
  /// For a store, the read. For a read of the heap, the allocation.
  std::shared_ptr<const Cause> earlier{};
  Diagnostic placed{};
  std::uint64_t seed = 0;  ///< Of the launch, which may be over when this is reported.

  /// A diagnostic that has only the place, and the notes on the calls that led there.
  Diagnostic place() const;
};

/// Those of one device, each once. Memory may keep one for longer than its program is loaded.
class Causes {
 public:
  /// The result lives at least until the launch ends.
  const Cause* add(Cause cause);
  /// Between launches, before the program goes.
  void forget(const Program& program);

 private:
  using Key =
      std::tuple<const Program*, Cause::Kind, CallStack, std::string, std::uint64_t, const Cause*>;

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Cause>> of_programs_;
  std::vector<std::shared_ptr<Cause>> left_over_;
};

}  // namespace cukiln::detail::emulator
