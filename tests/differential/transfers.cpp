// Copies and reductions by TMA: of boxes of tensors, and of ranges of bytes.
#include <fmt/ranges.h>

#include "differential/matrix_operands.hpp"
#include "emulator/arithmetic/forms.hpp"

namespace test::differential {
namespace {

using cukiln::Swizzle;
using cukiln::TensorMapOptions;

constexpr std::size_t tile_bytes = 8192;
constexpr std::size_t tensor_bytes = 32768;

// A load that gets other bytes than it expects gives up, and says so in the tile's last word.
constexpr auto transfer_kernel = R"(#include <cuda.h>
__global__ void k(const __grid_constant__ CUtensorMap map, void* tensor, void* tile, int offset, int bytes) {{
  __shared__ alignas(1024) unsigned own[2048];
  __shared__ unsigned long long barrier;
  const unsigned at = __cvta_generic_to_shared(own) + offset, done = __cvta_generic_to_shared(&barrier);
  for (int i = threadIdx.x; i < 2048; i += 32) own[i] = ((unsigned*)tile)[i];
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(done) : "memory");
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {{
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%3], %4; {}; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 :: "r"(at), "l"(&map), "l"(tensor), "r"(done), "r"(bytes) : "memory");
    int ended = 0;
    for (int tries = 0; tries < 1000 && !ended; ++tries, __nanosleep(1000)) {{
      asm volatile("{{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }}"
                   : "=r"(ended) : "r"(done) : "memory");
    }}
    own[2047] = ended;
  }}
  __syncthreads();
  for (int i = threadIdx.x; i < 2048; i += 32) ((unsigned*)tile)[i] = own[i];
}})";

struct TransferCase {
  std::string operation;  // "load", "store", or one such as ".add".
  TensorMapOptions map;
  std::vector<int> corner;
  int offset = 0;
};

std::vector<std::uint32_t> contents(std::string_view type, Role role, std::size_t bytes) {
  const bool is_wide = type == "f64";
  const auto registers = matrix_registers(type, role, bytes / trial_count / (is_wide ? 8 : 4));
  std::vector<std::uint32_t> words;
  // The trials are interleaved, so that every box has elements of each kind.
  for (std::size_t i = 0; i < registers.size(); ++i) {
    const auto value =
        registers[i % trial_count * (registers.size() / trial_count) + i / trial_count];
    words.push_back(value);
    if (is_wide) words.push_back(value >> 32);
  }
  return words;
}

template <class T>
Ask transfer_question(const std::string& name, const std::string& drawn,
                      const std::string& instruction, TensorMapOptions map, int offset, int bytes) {
  // Only so, and as plain bytes, does a map whose rows end within 16 bytes get to a store.
  map.read_only = true;
  return [=](const cukiln::Engine& engine, const Listener& listener) {
    const auto tensor = engine.upload(contents(drawn, Role::a, tensor_bytes));
    const auto tile = engine.upload(contents(drawn, Role::b, tile_bytes));
    engine.kernel({"transfers.cu", fmt::format(transfer_kernel, instruction)}, "k")(
        {.grid = 1, .block = 32},
        cukiln::Argument::from_bytes(engine.tensor_map(tensor.as<T>(), map).as()), tensor, tile,
        offset, bytes);
    const auto words = (bytes > 0 ? tile : tensor).download();
    listener({name, {words.begin(), words.end()}, [](std::size_t index) {
                return fmt::format("word {}", index);
              }});
  };
}

/// `drawn` is the type of the random elements.
template <class T>
void add_boxes(std::vector<Ask>& questions, const std::string& type, const std::string& drawn,
               const std::vector<TransferCase>& cases) {
  for (const auto& [operation, map, corner, offset] : cases) {
    const auto rank = corner.size();
    const auto interleave = static_cast<int>(map.interleave);
    std::int64_t bytes = interleave != 0 ? interleave : sizeof(T);
    for (std::size_t i = 0; i < rank; ++i) {
      if (interleave != 0 && i == rank - 2) continue;
      bytes *= (map.box.values[i] - 1) / (map.steps.values.empty() ? 1 : map.steps.values[i]) + 1;
    }
    const auto box = fmt::format("[%1, {{{}}}]", fmt::join(corner, ", "));
    const auto instruction =
        operation == "load"
            ? fmt::format(
                  "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes "
                  "[%0], {}, [%3]",
                  rank, box)
            : fmt::format("cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [%0]",
                          operation == "store" ? "" : ".reduce", rank,
                          operation == "store" ? "" : operation, box);
    const auto name =
        fmt::format("TMA {} of {} {} in {} by {} at {}, swizzle {} from {}{}{}", operation, type,
                    map.box.values, map.sizes.values, map.steps.values, corner,
                    static_cast<int>(map.swizzle), offset, map.nan_fill ? ", with NaN" : "",
                    interleave != 0 ? fmt::format(", interleaved by {}", interleave) : "");
    questions.push_back(transfer_question<T>(name, drawn, instruction, map, offset,
                                             operation == "load" ? bytes : 0));
  }
}

void add_shapes(std::vector<Ask>& questions) {
  for (const std::string way : {"load", "store"}) {
    const int before = way == "load" ? -1 : 1;
    add_boxes<std::uint8_t>(questions, "u8", "u8", {{way, {.sizes = {1003}, .box = {256}}, {896}}});
    add_boxes<std::uint16_t>(
        questions, "u16", "u8",
        {{way, {.sizes = {45, 30}, .strides = {48}, .box = {24, 9}}, {32, 25}},
         {way,
          {.sizes = {16, 9, 7}, .box = {16, 5, 6}, .steps = {1, 2, 4}},
          {8 * before, 6, before}},
         {way, {.sizes = {8, 3, 4, 5}, .box = {8, 2, 3, 4}}, {0, 2, before, 3}},
         {way, {.sizes = {16, 3, 4, 5, 2}, .box = {8, 2, 2, 3, 2}}, {8, before, 1, 3, 1}}});
    for (const int span : {32, 64, 128}) {
      const auto swizzle = static_cast<Swizzle>(span);
      add_boxes<std::uint32_t>(
          questions, "u32", "u8",
          {{way,
            {.sizes = {62, 40}, .strides = {64}, .box = {span / 4, 19}, .swizzle = swizzle},
            {56, 3}},
           {way, {.sizes = {64, 40}, .box = {span / 4, 19}, .swizzle = swizzle}, {4, 3}, 384},
           {way,
            {.sizes = {64, 40}, .box = {span == 32 ? 4 : span / 4 - 4, 21}, .swizzle = swizzle},
            {4, 3},
            128}});
    }
  }
}

void add_interleaved(std::vector<Ask>& questions) {
  for (const std::string way : {"load", "store", ".add"}) {
    for (const auto& [group, span] : {std::pair(16, 0), {16, 32}, {16, 64}, {16, 128}, {32, 32}}) {
      const auto with = [&, group = group, span = span](TensorMapOptions map,
                                                        std::vector<int> corner) {
        map.interleave = static_cast<cukiln::Interleave>(group);
        map.swizzle = static_cast<Swizzle>(span);
        return TransferCase{way, map, std::move(corner)};
      };
      if (way == ".add" && span > 32) continue;
      add_boxes<float16>(
          questions, "f16", "f16",
          {with({.sizes = {13, 6, 5}, .strides = {256, 2048}, .box = {8, 17, 3}, .nan_fill = true},
                {way == "load" ? -3 : 7, 2, 3}),
           with({.sizes = {21, 5, 3, 2},
                 .strides = {384, 2048, 8192},
                 .box = {16, 4, 2, 2},
                 .steps = {3, 1, 1, 1}},
                {9, 2, 1, 0}),
           with({.sizes = {9, 3, 4, 2, 2},
                 .strides = {160, 512, 2048, 8192},
                 .box = {8, 2, 3, 2, 2},
                 .steps = {1, 1, 2, 1, 1}},
                {0, 1, 1, 0, 0})});
    }
  }
}

void add_types(std::vector<Ask>& questions) {
  const auto each = [](std::initializer_list<const char*> operations, bool is_float,
                       bool tf32 = false) {
    const TensorMapOptions map{
        .sizes = {61, 40}, .strides = {64}, .box = {48, 20}, .nan_fill = is_float, .tf32 = tf32};
    std::vector<TransferCase> cases;
    for (const auto* operation : operations) cases.push_back({operation, map, {16, 21}});
    return cases;
  };
  add_boxes<float16>(questions, "f16", "f16", each({"load", ".add", ".min", ".max"}, true));
  add_boxes<bfloat16>(questions, "bf16", "bf16", each({"load", ".add", ".min", ".max"}, true));
  add_boxes<float>(questions, "f32", "f32", each({"load", ".add"}, true));
  add_boxes<float>(questions, "tf32", "f32", each({"load", "store", ".add"}, true, true));
  add_boxes<double>(questions, "f64", "f64", each({"load", ".add"}, true));
  add_boxes<std::uint32_t>(
      questions, "u32", "s32",
      each({".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor"}, false));
  add_boxes<std::int32_t>(questions, "s32", "s32", each({".add", ".min", ".max"}, false));
  add_boxes<std::uint64_t>(questions, "u64", "s32",
                           each({".add", ".min", ".max", ".and", ".or", ".xor"}, false));
  add_boxes<std::int64_t>(questions, "s64", "s32", each({".min", ".max"}, false));
}

void add_ranges(std::vector<Ask>& questions) {
  for (const auto& operation : cukiln::detail::emulator::expand_pattern(
           "{.add.u32,.add.s32,.add.u64,.add.f32,.add.f64,.add.noftz.f16,.add.noftz.bf16,.min.f16,."
           "max.bf16,.min.s32,"
           ".max.u32,.min.u64,.max.s64,.inc.u32,.dec.u32,.and.b32,.or.b64,.xor.b32}")) {
    const auto type = operation.substr(operation.rfind('.') + 1);
    const auto spelling = "cp.reduce.async.bulk.global.shared::cta.bulk_group" + operation;
    questions.push_back(transfer_question<float>(
        spelling, type.find('f') != std::string::npos ? type : "s32",
        spelling + " [%2+48], [%0], 8000", {.sizes = {4}, .box = {4}}, 16, 0));
  }
}

}  // namespace

std::vector<Ask> transfer_questions() {
  std::vector<Ask> questions;
  add_shapes(questions);
  add_interleaved(questions);
  add_types(questions);
  add_ranges(questions);
  return questions;
}

}  // namespace test::differential
