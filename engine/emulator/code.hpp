#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

/// What PTX is decoded to: functions of instructions that each act on the lanes of one warp.
namespace cukiln::detail::emulator {

class Warp;

inline constexpr int warp_size = 32;

/// A set of a warp's threads, one bit each.
using Lanes = std::uint32_t;
inline constexpr Lanes all_lanes = ~Lanes{0};

inline Lanes only(int lane) {
  return Lanes{1} << lane;
}
inline int first_of(Lanes lanes) {
  return std::countr_zero(lanes);
}

template <class Visit>
[[gnu::always_inline]] inline void for_each(Lanes lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_of(lanes));
}

/// One register of each lane. A writer extends a narrow value to 64 bits, and a reader cuts it.
struct alignas(64) Row : std::array<std::uint64_t, warp_size> {};

inline constexpr auto lane_bits = [] {
  Row each{};
  for (int lane = 0; lane < warp_size; ++lane) each[lane] = std::uint64_t{1} << lane;
  return each;
}();

/// Sets those lanes of a row, in a loop that the compiler can turn into vector instructions. So
/// `value_of` is called for the other lanes too, and may read only its own lane of `row`.
template <class ValueOf>
[[gnu::always_inline]] inline void set_lanes(Row& row, Lanes lanes, const ValueOf& value_of) {
  Row values;
#pragma GCC unroll 4
  for (int lane = 0; lane < warp_size; ++lane) values[lane] = value_of(lane);
  if (lanes == all_lanes) [[likely]] {
    for (int lane = 0; lane < warp_size; ++lane) row[lane] = values[lane];
  } else {
    for (int lane = 0; lane < warp_size; ++lane) {
      const auto kept = row[lane];
      row[lane] = (lanes & lane_bits[lane]) != 0 ? values[lane] : kept;
    }
  }
}

inline void fill_lanes(Row& row, Lanes lanes, std::uint64_t value) {
  set_lanes(row, lanes, [value](int) { return value; });
}

/// The index of a row in the frame or, with `constant_bit`, among the function's constants.
using Slot = std::uint32_t;
inline constexpr Slot constant_bit = Slot{1} << 31;
inline constexpr Slot no_slot = ~Slot{0};

inline bool is_register(Slot slot) {
  return (slot & constant_bit) == 0;
}

enum class Rounding : std::uint8_t { nearest, zero, down, up };

/// The modifiers that arithmetic reads as it runs.
struct Mode {
  enum Relation : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

  Rounding rounding = Rounding::nearest;
  bool ftz = false;
  bool sat = false;
  bool relu = false;
  bool satfinite = false;
  bool keep_nan = false;
  bool xorsign = false;
  std::uint8_t relations = 0;  ///< Those in which a comparison is true.
  std::uint8_t combine = 0;    ///< The truth table of .and, .or or .xor.

  /// Whether it has no more than a comparison has.
  bool is_plain() const {
    return rounding == Rounding::nearest &&
           !(ftz || sat || relu || satfinite || keep_nan || xorsign);
  }
};

enum class Space : std::uint8_t { generic, global, shared, local, constant, parameter };

struct Access {
  enum class Kind : std::uint8_t { read, write, atomic, exchange, compare_and_swap };

  Space space = Space::generic;
  Kind kind = Kind::read;
  std::uint8_t bytes = 1;   ///< Also the alignment that it needs.
  bool strong : 1 = false;  ///< Volatile or atomic: other threads may watch it.
  bool releases : 1 = false;
  bool acquires : 1 = false;
  bool is_for_block : 1 = false;  ///< Its scope.
  bool is_volatile : 1 = false;   ///< In checked code, a read that may be a signal is not.
  bool is_async : 1 = false;
  bool is_for_cluster : 1 = false;    ///< With `is_for_block`, which a cluster of several undoes.
  bool reaches_cluster : 1 = false;   ///< A shared address may be of another block.
  bool uses_async_proxy : 1 = false;  ///< Bulk copies and wgmma.
  bool is_blind : 1 = false;          ///< An atomic whose result nothing reads.
  bool is_of_mbarrier : 1 = false;
};

/// What checked code does about an instruction's undefined inputs.
enum class Spread : std::uint8_t {
  // They spread to the results.
  whole,
  moves,    ///< As the bits of its `moved` first inputs go.
  shifts,   ///< The same, but no copy is made this way.
  bitwise,  ///< To the same bits.
  upward,   ///< To the same bits and higher ones.
  halves,   ///< To the same half of a pair.
  packs,    ///< From each input to one half.
  // They are a fault, apart from the values that are stored or passed on.
  decides,
  accesses,  ///< Its first input is the address.
  shuffles,  ///< The last input of these three is the mask.
  votes,
  meets,
  matrices,  ///< Its handler follows them, through rows and columns or between lanes.
  // These may make undefined values by themselves.
  parameter,
  unset,  ///< It only marks a register.
};

/// A line of PTX, counted through all the units of a program. 0 is none.
using Site = std::uint32_t;

struct Instruction {
  using Handler = void (*)(Warp& warp, const Instruction& self, Lanes lanes);
  enum class Flow : std::uint8_t { next, branch, end };

  Handler run = nullptr;
  Handler inner = nullptr;  ///< For a handler that wraps another.
  Slot guard = no_slot;
  Lanes guard_flip = 0;
  std::uint8_t outputs = 0;
  std::uint8_t inputs = 0;
  Flow flow = Flow::next;  ///< For the lanes that pass the guard.
  Mode mode{};
  Access access{};
  Spread spread = Spread::decides;
  std::uint8_t moved = 0;
  bool is_aligned = false;  ///< A barrier that all lanes must reach at the same instruction.
  Site site = 0;
  std::uint64_t immediate = 0;      ///< A branch's target, an address's offset, a call's index.
  std::array<Slot, 10> operands{};  ///< The outputs, then the inputs.
};

using Handler = Instruction::Handler;

/// Bytes in a thread's part of a frame.
struct Span {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct Function;

struct Call {
  const Function* callee = nullptr;  ///< Null for a call through a pointer.
  std::vector<Span> arguments{};
  std::vector<Span> results{};
};

struct Function {
  using SystemCall = std::uint64_t (*)(Warp& warp, int lane, std::span<const std::uint64_t> given);

  std::string symbol{};
  SystemCall system_call = nullptr;  ///< Set for printf and its like, which have no code.
  std::vector<Instruction> code{};
  std::vector<Row> constants{};
  std::vector<Call> calls{};
  std::uint32_t registers = 0;

  /// A thread's frame holds the .param variables and then the .local ones.
  std::uint32_t parameter_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t local_skew = 0;       ///< See `skew_for`.
  std::uint32_t gpu_frame_bytes = 0;  ///< With what a GPU saves there.
  bool allocates = false;             ///< It has an alloca.
  /// A kernel's parameters are in the launch's buffer instead.
  std::vector<Span> parameters{};
  std::vector<Span> results{};
};

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace cukiln::detail::emulator
