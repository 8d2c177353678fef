// wgmma. Each warp computes its 16 rows at once, and a wait lasts until all four have.
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/accumulators.hpp"
#include "emulator/matrices/fragments.hpp"
#include "emulator/matrices/shared_operands.hpp"
#include "emulator/matrices/whole_warp.hpp"
#include "emulator/schedule/cluster.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr unsigned warpgroup_size = 4;

unsigned first_of_warpgroup(const Warp& warp) {
  return warp.index() / warpgroup_size * warpgroup_size;
}

void commit_products(Warp& warp, const Instruction&, Lanes lanes) {
  require_whole_warp(warp, lanes);
  auto& block = warp.block();
  if (first_of_warpgroup(warp) + warpgroup_size > block.warps().size()) {
    fail_in(
        warp, 0,
        {.code = code::divergent_barrier,
         .message = "wgmma needs a warpgroup of 128 threads, and the block ends before that does",
         .fix = "launch a multiple of 128 threads"});
  }
  ++warp.counts().committed_products;
  block.cluster().note_event();
  if (auto* checks = block.checks())
    checks->copies.commit(AsyncQueue::products, static_cast<int>(warp.index()), lanes);
}

/// `immediate` is how many groups may still be pending.
void await_products(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto committed = warp.counts().committed_products;
  if (committed <= self.immediate) return;
  const auto ended = static_cast<U32>(committed - self.immediate);
  auto& block = warp.block();
  const auto first = first_of_warpgroup(warp);
  for (auto i = first; i < first + warpgroup_size; ++i) {
    if (block.warps()[i].counts().committed_products < ended)
      return warp.park(lanes, "the other warps of its warpgroup");
  }
  auto* checks = block.checks();
  if (checks == nullptr) return;
  for (auto i = first; i < first + warpgroup_size; ++i)
    checks->copies.finish_products(static_cast<int>(i), ended);
  release_accumulators(warp.frame(), ended);
}

void emit_shared_tile(Decoder& decoder, Handler handler, Product product, bool is_transposed,
                      const Decoder::Slots& inputs) {
  product.is_transposed = is_transposed;
  decoder.emit(handler, {}, inputs).immediate = to_bits(product);
}

void decode_async_product(Decoder& decoder) {
  const auto shape = take_shape(decoder);
  const std::array types{take_element(decoder), take_element(decoder), take_element(decoder)};
  auto product = take_product(decoder, ProductKind::wgmma, shape.k, types[1], types[2], types[0]);
  const bool is_shared = decoder.operand(1).kind != ptx::Operand::Kind::vector;
  auto of_a = is_shared ? Decoder::Slots{decoder.input(decoder.operand(1))}
                        : fragment_inputs(decoder, decoder.operand(1), product.a);
  const auto of_b = decoder.input(decoder.operand(2));
  std::size_t next = 3;
  if (product.is_sparse) {
    of_a.push_back(decoder.input(decoder.operand(next++)));
    product.selector = decoder.operand(next++).bits;
  }
  const auto adds = decoder.input(decoder.operand(next++), Kind::predicate);
  const auto take_number = [&]() -> S32 {
    return next < decoder.operand_count() ? static_cast<S32>(decoder.operand(next++).bits) : 0;
  };
  const bool negates_a = take_number() < 0;
  product.negates = negates_a != (take_number() < 0);
  const bool transposes_a = is_shared && take_number() != 0;
  const bool transposes_b = take_number() != 0;

  emit_warp_meeting(decoder, true);
  is_shared ? emit_shared_tile(decoder, stage_shared_a, product, transposes_a, of_a)
            : emit_stage_a(decoder, product, of_a);
  const auto sums = fragment_outputs(decoder, decoder.operand(0));
  const std::size_t count = product.sum == Element::f16 ? 2 : 4;
  for (; product.tile < shape.n / tile_columns; ++product.tile) {
    emit_shared_tile(decoder, stage_shared_b, product, transposes_b, {of_b});
    const auto outputs = slice_of(sums, product.tile * count, count);
    auto inputs = outputs;
    inputs.push_back(adds);
    auto& step = emit_accumulation(decoder, product, outputs, inputs);
    if (decoder.is_checked()) step.inner = std::exchange(step.run, await_accumulators);
  }
}

}  // namespace

void decode_wgmma(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (modifiers.take(".mma_async")) return decode_async_product(decoder);
  modifiers.take_any({".sync", ".aligned"});
  if (modifiers.take(".fence")) return;
  emit_warp_meeting(decoder, false);
  if (modifiers.take(".commit_group")) {
    decoder.emit(commit_products, {}, {});
  } else if (modifiers.take(".wait_group")) {
    decoder.emit(await_products, {}, {}).immediate = decoder.operand(0).bits;
  }
}

}  // namespace cukiln::detail::emulator
