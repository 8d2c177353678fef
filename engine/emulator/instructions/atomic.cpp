#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/cluster.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Returns the old element.
template <class T, class Operation>
[[gnu::always_inline]] inline U64 combine(bool is_global, std::byte* data, U64 operand) {
  T old;
  std::memcpy(&old, data, sizeof(T));
  const T value = Operation()(is_global, old, from_bits<T>(operand));
  std::memcpy(data, &value, sizeof(T));
  return to_bits(old);
}

/// The inputs are the address and a value for each element. The outputs get the old elements.
template <class T, class Operation>
void update(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& addresses = warp.input(self, 0);
  const auto& first = warp.input(self, 1);
  auto& first_old = warp.output(self, 0);
  const std::size_t count = self.outputs;
  const bool is_shared = self.access.space == Space::shared;
  Accessor(warp, self.access)
      .each(lanes, addresses, self.immediate, [&](int lane, std::byte* data) {
        const bool is_global = !is_shared && space_of(addresses[lane]) == Space::global;
        if (count == 1)
          return void(first_old[lane] = combine<T, Operation>(is_global, data, first[lane]));
        std::array<U64, 4> old{};
        for (std::size_t i = 0; i < count; ++i)
          old[i] =
              combine<T, Operation>(is_global, data + i * sizeof(T), warp.input(self, i + 1)[lane]);
        for (std::size_t i = 0; i < count; ++i) warp.output(self, i)[lane] = old[i];
      });
}

/// The inputs are the address, the parts of the expected value, and the parts of the new one.
void compare_and_swap(Warp& warp, const Instruction& self, Lanes lanes) {
  const std::size_t size = self.access.bytes / self.outputs;
  Accessor(warp, self.access)
      .each(lanes, warp.input(self, 0), self.immediate, [&](int lane, std::byte* data) {
        std::array<U64, 2> old{};
        bool matches = true;
        for (std::size_t i = 0; i < self.outputs; ++i) {
          std::memcpy(&old[i], data + i * size, size);
          matches = matches && std::memcmp(&old[i], &warp.input(self, 1 + i)[lane], size) == 0;
        }
        for (std::size_t i = 0; matches && i < self.outputs; ++i)
          std::memcpy(data + i * size, &warp.input(self, 1 + self.outputs + i)[lane], size);
        for (std::size_t i = 0; i < self.outputs; ++i) warp.output(self, i)[lane] = old[i];
      });
}

void order_memory(Warp& warp, const Instruction& self, Lanes lanes) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  warp.note_polling();
  if (auto* checks = warp.block().checks())
    checks->races.ordering().fence(static_cast<int>(warp.index()), lanes,
                                   warp.block().cluster().with_scope(self.access));
}

void order_proxies(Warp& warp, const Instruction&, Lanes) {
  warp.block().checks()->races.ordering().fence_proxy();
}

/// Global memory has adders of its own, which flush f32's subnormals and leave f64's NaNs as they
/// are.
struct Sum {
  template <class T>
  T operator()(bool is_global, T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return a + b;
    } else if constexpr (std::is_same_v<T, double>) {
      if (is_global && std::isunordered(a, b)) return std::isnan(b) ? b : a;
      return with_payload(a + b, a, b);
    } else {
      const Mode mode{.ftz = is_global && std::is_same_v<T, float>};
      return result<T>(mode, operand(mode, a) + operand(mode, b));
    }
  }
};

template <bool greatest>
struct Extreme {
  template <class T>
  T operator()(bool, T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return greatest ? std::max(a, b) : std::min(a, b);
    } else {
      return result<T>({}, extreme({}, greatest, a.value(), b.value()));
    }
  }
};

template <class Operation>
struct OnHalves {
  template <class H>
  Packed<H> operator()(bool is_global, Packed<H> a, Packed<H> b) const {
    return {Operation()(is_global, a.low, b.low), Operation()(is_global, a.high, b.high)};
  }
};

using And = decltype([](bool, auto a, auto b) { return a & b; });
using Or = decltype([](bool, auto a, auto b) { return a | b; });
using Xor = decltype([](bool, auto a, auto b) { return a ^ b; });
using Exchange = decltype([](bool, auto, auto b) { return b; });
using Increment = decltype([](bool, U32 a, U32 limit) { return a >= limit ? 0 : a + 1; });
using Decrement = decltype([](bool, U32 a, U32 limit) {
  return a == 0 || a > limit ? limit : a - 1;
});
using Least = Extreme<false>;
using Greatest = Extreme<true>;

struct AtomicRow {
  std::string_view operation;
  std::string_view type;
  struct Handlers {
    Handler of_registers;
    ElementReduction of_memory = nullptr;
  } handlers;
};

template <class T, class Operation>
constexpr AtomicRow::Handlers updating{update<T, Operation>,
                                       [](bool is_global, std::byte* data, U64 operand) {
                                         combine<T, Operation>(is_global, data, operand);
                                       }};

constexpr auto atomic_rows = std::to_array<AtomicRow>({
    {".add", ".u32", updating<U32, Sum>},
    {".add", ".s32", updating<U32, Sum>},
    {".add", ".u64", updating<U64, Sum>},
    {".add", ".f32", updating<float, Sum>},
    {".add", ".f64", updating<double, Sum>},
    {".add", ".f16", updating<F16, Sum>},
    {".add", ".bf16", updating<BF16, Sum>},
    {".add", ".f16x2", updating<Packed<F16>, OnHalves<Sum>>},
    {".add", ".bf16x2", updating<Packed<BF16>, OnHalves<Sum>>},
    {".min", ".u32", updating<U32, Least>},
    {".min", ".s32", updating<S32, Least>},
    {".min", ".u64", updating<U64, Least>},
    {".min", ".s64", updating<S64, Least>},
    {".min", ".f16", updating<F16, Least>},
    {".min", ".bf16", updating<BF16, Least>},
    {".min", ".f16x2", updating<Packed<F16>, OnHalves<Least>>},
    {".min", ".bf16x2", updating<Packed<BF16>, OnHalves<Least>>},
    {".max", ".u32", updating<U32, Greatest>},
    {".max", ".s32", updating<S32, Greatest>},
    {".max", ".u64", updating<U64, Greatest>},
    {".max", ".s64", updating<S64, Greatest>},
    {".max", ".f16", updating<F16, Greatest>},
    {".max", ".bf16", updating<BF16, Greatest>},
    {".max", ".f16x2", updating<Packed<F16>, OnHalves<Greatest>>},
    {".max", ".bf16x2", updating<Packed<BF16>, OnHalves<Greatest>>},
    {".and", ".b32", updating<U32, And>},
    {".and", ".b64", updating<U64, And>},
    {".or", ".b32", updating<U32, Or>},
    {".or", ".b64", updating<U64, Or>},
    {".xor", ".b32", updating<U32, Xor>},
    {".xor", ".b64", updating<U64, Xor>},
    {".inc", ".u32", updating<U32, Increment>},
    {".dec", ".u32", updating<U32, Decrement>},
    {".exch", ".b32", updating<U32, Exchange>},
    {".exch", ".b64", updating<U64, Exchange>},
    {".exch", ".b128", updating<U64, Exchange>},
    {".cas", ".b16", {compare_and_swap}},
    {".cas", ".b32", {compare_and_swap}},
    {".cas", ".b64", {compare_and_swap}},
    {".cas", ".b128", {compare_and_swap}},
});

}  // namespace

ElementReduction find_reduction(std::string_view operation, std::string_view type) {
  for (const auto& row : atomic_rows) {
    if (row.operation == operation && row.type == type) return row.handlers.of_memory;
  }
  return nullptr;
}

void decode_atomic(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  const bool signals =
      modifiers.take(".async") && (take_completion(decoder) || decoder.operand_count() == 3);
  const auto type = modifiers.take_type();
  const auto* row =
      std::find_if(atomic_rows.begin(), atomic_rows.end(), [&](const AtomicRow& entry) {
        return entry.type == type && modifiers.take(entry.operation);
      });
  const std::size_t lanes = modifiers.take_vector();
  if (row == atomic_rows.end() || lanes > 4) decoder.refuse();
  modifiers.take(".noftz");
  const bool swaps = row->operation == ".cas";
  auto access = take_access(decoder, swaps                       ? Access::Kind::compare_and_swap
                                     : row->operation == ".exch" ? Access::Kind::exchange
                                                                 : Access::Kind::atomic);
  access.bytes = ptx::size_of_type(type) * lanes;

  const std::size_t count = type == ".b128" ? 2 : lanes;
  const bool returns = decoder.opcode() == "atom";
  std::size_t next = returns ? 1 : 0;
  const auto address = decoder.address(decoder.operand(next++), access.space);
  Decoder::Slots inputs{address.base};
  for (int values = swaps ? 2 : 1; values > 0; --values) {
    for (const auto slot : decoder.inputs(decoder.operand(next++), count, kind_named(type)))
      inputs.push_back(slot);
  }
  const ptx::Operand sink{.name = "_"};
  auto& instruction =
      decoder.emit(row->handlers.of_registers,
                   decoder.outputs(returns ? decoder.operand(0) : sink, count), inputs);
  set_access(instruction, access, address.offset);
  if (signals) emit_completion(decoder, decoder.operand(next), access);
}

void decode_fence(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (modifiers.take(".proxy")) {
    const bool is_async = !modifiers.take_any({".async", ".async::generic"}).empty();
    if (is_async && modifiers.take_space() != Space::global && decoder.is_checked())
      decoder.emit(order_proxies, {}, {});
    modifiers = {};
    return;
  }
  modifiers.take_any(
      {".mbarrier_init", ".sync_restrict::shared::cta", ".sync_restrict::shared::cluster"});
  Access order;
  take_order(modifiers, order);
  modifiers.take_any({".sc", ".gl"});
  if (!order.acquires && !order.releases) order.acquires = order.releases = true;
  decoder.emit(order_memory, {}, {}).access = order;
}

}  // namespace cukiln::detail::emulator
