#pragma once

#include "emulator/decode/decoder.hpp"

/// The instructions that do more than arithmetic, one family a file. Each function decodes the
/// instruction at hand, or refuses it.
namespace cukiln::detail::emulator {

void decode_by_family(Decoder& decoder);

// move.cpp
void decode_move(Decoder& decoder);
void decode_address_conversion(Decoder& decoder);
void decode_space_test(Decoder& decoder);
/// Adds its two inputs: an address and an offset.
Handler offset_handler();

// load_store.cpp
void decode_load(Decoder& decoder);
void decode_store(Decoder& decoder);
void decode_cache_control(Decoder& decoder);
/// Takes what is said of releasing, acquiring and scope.
void take_order(Modifiers& modifiers, Access& access);
/// Takes the space, and what is said of order, scope and caches.
Access take_access(Decoder& decoder, Access::Kind kind);
/// For an instruction whose first input is an address.
void set_access(Instruction& instruction, Access access, std::uint64_t offset);
/// Between a register and a .param variable of the frame.
void emit_parameter_load(Decoder& decoder, Slot slot, Span span);
void emit_parameter_store(Decoder& decoder, Slot slot, Span span);

// async_copy.cpp
void decode_async_copy(Decoder& decoder);

// atomic.cpp
void decode_atomic(Decoder& decoder);
void decode_fence(Decoder& decoder);

// collective.cpp
void decode_shuffle(Decoder& decoder);
void decode_vote(Decoder& decoder);
void decode_match(Decoder& decoder);
void decode_reduction(Decoder& decoder);
void decode_election(Decoder& decoder);
void decode_active_mask(Decoder& decoder);
void decode_warp_barrier(Decoder& decoder);

// barrier.cpp
void decode_barrier(Decoder& decoder);
void decode_memory_barrier(Decoder& decoder);
void decode_async_arrival(Decoder& decoder);

// control.cpp
void decode_branch(Decoder& decoder);
void decode_indexed_branch(Decoder& decoder);
void decode_call(Decoder& decoder);
void decode_return(Decoder& decoder);
void decode_exit(Decoder& decoder);
void decode_trap(Decoder& decoder);
void decode_sleep(Decoder& decoder);
Handler jump_handler();

// texture.cpp
void decode_texture(Decoder& decoder);

// special_registers.cpp
Slot special_register(Decoder& decoder, const ptx::Operand& operand);

// system_calls.cpp
/// Fills in `function` if the driver would provide one of that name.
bool make_system_call(std::string_view name, Function& function);

// printf.cpp
std::uint64_t call_printf(Warp& warp, int lane, std::span<const std::uint64_t> given);

}  // namespace cukiln::detail::emulator
