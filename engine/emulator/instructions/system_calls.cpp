#include "device/bad_access.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/access_report.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

using Given = std::span<const U64>;

U64 call_malloc(Warp& warp, int, Given given) {
  auto* checks = warp.block().checks();
  return warp.block().grid().machine.heap.allocate(
      given[0], checks != nullptr ? &checks->taints.allocation(warp) : nullptr);
}

U64 call_free(Warp& warp, int lane, Given given) {
  if (given[0] != 0 && !warp.block().grid().machine.heap.free(given[0]))
    fail_free(warp, lane, given[0]);
  return 0;
}

/// Given the condition, the file, the line and the function.
U64 call_assert(Warp& warp, int lane, Given given) {
  constexpr std::size_t most = 1000;
  fail_in(warp, lane,
          explain_assertion(read_string(warp, lane, given[0], most),
                            read_string(warp, lane, given[1], most), U32(given[2])));
}

constexpr auto system_calls = std::to_array<std::pair<std::string_view, Function::SystemCall>>({
    {"vprintf", call_printf},
    {"malloc", call_malloc},
    {"free", call_free},
    {"__assertfail", call_assert},
});

}  // namespace

bool make_system_call(std::string_view name, Function& function) {
  for (const auto& [known, call] : system_calls) {
    if (known == name) function.system_call = call;
  }
  return function.system_call != nullptr;
}

}  // namespace cukiln::detail::emulator
