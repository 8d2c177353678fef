#pragma once

#include "emulator/decode/decoder.hpp"
#include "emulator/memory/bulk_transfer.hpp"
#include "emulator/memory/sampler.hpp"

/// The instructions that do more than arithmetic, one family a file. Each function decodes the
/// instruction at hand, or refuses it.
namespace cukiln::detail::emulator {

void decode_by_family(Decoder& decoder);
/// Has the host round as `instruction.mode` says while the instruction runs.
void apply_rounding(Instruction& instruction);

// move.cpp
void decode_move(Decoder& decoder);
void decode_address_conversion(Decoder& decoder);
void decode_space_test(Decoder& decoder);
/// Joins the inputs, and cuts their `bits` up among the outputs.
void emit_regrouping(Decoder& decoder, const Decoder::Slots& outputs, const Decoder::Slots& inputs,
                     std::size_t bits);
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
/// The access's bytes are divided among the registers.
void emit_load(Decoder& decoder, Access access, const Decoder::Slots& outputs,
               Decoder::Address address, bool is_signed = false);
void emit_store(Decoder& decoder, Access access, Decoder::Address address, Decoder::Slots values);
/// Between a register and a .param variable of the frame.
void emit_parameter_load(Decoder& decoder, Slot slot, Span span);
void emit_parameter_store(Decoder& decoder, Slot slot, Span span);

// async_copy.cpp
void decode_async_copy(Decoder& decoder);

// bulk_copy.cpp
void decode_bulk_copy(Decoder& decoder);

// tensor_map.cpp
void decode_tensor_map(Decoder& decoder);
/// From a generic address.
TensorMapFields read_tensor_map(Warp& warp, int lane, std::uint64_t address);

// atomic.cpp
/// For ".add" and ".f32". Null if there is none.
ElementReduction find_reduction(std::string_view operation, std::string_view type);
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

// memory_barrier.cpp
void decode_memory_barrier(Decoder& decoder);
void decode_async_arrival(Decoder& decoder);
/// Takes the modifier which says that a transfer tells an mbarrier of its bytes.
bool take_completion(Decoder& decoder);
void emit_completion(Decoder& decoder, const ptx::Operand& barrier, Access transfer);
/// Tells an mbarrier that one lane's transfer has moved its bytes.
void complete_transaction(Warp& warp, int lane, Space space, std::uint64_t barrier,
                          std::uint32_t bytes);

// cluster.cpp
void decode_cluster_barrier(Decoder& decoder);
void decode_address_mapping(Decoder& decoder);
void decode_rank_query(Decoder& decoder);
void decode_own_shared_test(Decoder& decoder);

// matrix_moves.cpp
void decode_matrix_load(Decoder& decoder);
void decode_matrix_store(Decoder& decoder);
void decode_matrix_transpose(Decoder& decoder);

// mma.cpp, wmma.cpp and wgmma.cpp
void decode_mma(Decoder& decoder);
void decode_wmma(Decoder& decoder);
void decode_wgmma(Decoder& decoder);

// stack.cpp
void decode_stack_allocation(Decoder& decoder);
void decode_stack_save(Decoder& decoder);
void decode_stack_restore(Decoder& decoder);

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
struct ImagePlace {
  Geometry geometry;
  Decoder::Slots inputs;  ///< The handle, x, y, and z or the layer.
};
/// For the operand of a texture or a surface, whose coordinates are of `kind`.
ImagePlace take_image_place(Decoder& decoder, const ptx::Operand& operand, Kind kind);

// surface.cpp
void decode_surface_access(Decoder& decoder);

// special_registers.cpp
Slot special_register(Decoder& decoder, const ptx::Operand& operand);
/// Gives the address of the shared variable in the bay `immediate`.
Handler shared_address_handler();

// system_calls.cpp
/// Fills in `function` if the driver would provide one of that name.
bool make_system_call(std::string_view name, Function& function);

// printf.cpp
std::uint64_t call_printf(Warp& warp, int lane, std::span<const std::uint64_t> given);

}  // namespace cukiln::detail::emulator
