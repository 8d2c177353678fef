#include "emulator/instructions/families.hpp"
#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {
namespace {

enum class Shuffle { up, down, butterfly, index };

template <Shuffle mode>
void shuffle(Meeting& meeting) {
  for_each(meeting.lanes, [&](int lane) {
    const auto b = static_cast<int>((*meeting.inputs[1])[lane] & 31);
    const auto c = static_cast<int>((*meeting.inputs[2])[lane] & 0x1F1F);
    const int segment = c >> 8;
    const int bound = (lane & segment) | (c & 31 & ~segment);
    const int wanted = mode == Shuffle::up          ? lane - b
                       : mode == Shuffle::down      ? lane + b
                       : mode == Shuffle::butterfly ? lane ^ b
                                                    : (lane & segment) | (b & ~segment);
    const bool in_range = mode == Shuffle::up ? wanted >= bound : wanted <= bound;
    const int source = in_range ? wanted : lane;
    // PTX leaves open what a lane that takes no part gives.
    meeting.outputs[0][lane] =
        (meeting.lanes & only(source)) != 0 ? (*meeting.inputs[0])[source] : 0;
    meeting.outputs[1][lane] = in_range ? 1 : 0;
  });
}

template <auto decide>
void vote(Meeting& meeting) {
  meeting.outputs[0].fill(
      decide(lanes_holding(*meeting.inputs[0], meeting.lanes, true), meeting.lanes));
}

template <class T>
void match_any(Meeting& meeting) {
  for_each(meeting.lanes, [&](int lane) {
    meeting.outputs[0][lane] =
        lanes_holding(*meeting.inputs[0], meeting.lanes, from_bits<T>((*meeting.inputs[0])[lane]));
  });
}

template <class T>
void match_all(Meeting& meeting) {
  const auto first = from_bits<T>((*meeting.inputs[0])[first_of(meeting.lanes)]);
  const bool agree = lanes_holding(*meeting.inputs[0], meeting.lanes, first) == meeting.lanes;
  meeting.outputs[0].fill(agree ? meeting.lanes : 0);
  meeting.outputs[1].fill(agree ? 1 : 0);
}

template <class T, auto join>
void fold(Meeting& meeting) {
  const auto& values = *meeting.inputs[0];
  auto total = from_bits<T>(values[first_of(meeting.lanes)]);
  for_each(meeting.lanes & (meeting.lanes - 1),
           [&](int lane) { total = join(total, from_bits<T>(values[lane])); });
  meeting.outputs[0].fill(to_bits(total));
}

template <bool greatest, bool of_magnitudes, bool keeps_nan>
void fold_floats(Meeting& meeting) {
  const auto value_of = [&](int lane) {
    const auto value = from_bits<float>((*meeting.inputs[0])[lane]);
    return of_magnitudes ? std::abs(value) : value;
  };
  auto total = value_of(first_of(meeting.lanes));
  for_each(meeting.lanes, [&](int lane) {
    total = extreme({.keep_nan = keeps_nan}, greatest, total, value_of(lane));
  });
  meeting.outputs[0].fill(to_bits(result<float>({}, total)));
}

void elect(Meeting& meeting) {
  meeting.outputs[0].fill(first_of(meeting.lanes));
  meeting.outputs[1] = {};
  meeting.outputs[1][first_of(meeting.lanes)] = 1;
}

void only_meet(Meeting&) {}

template <Collective collective>
void together(Warp& warp, const Instruction& self, Lanes lanes) {
  warp.meet(lanes, warp.input(self, self.inputs - 1), collective);
}

void active_mask(Warp& warp, const Instruction& self, Lanes lanes) {
  fill_lanes(warp.output(self, 0), lanes, lanes);
}

struct CollectiveRow {
  std::string_view operation;
  std::string_view type;
  Handler handler;
};

constexpr auto all_of = [](Lanes yes, Lanes voters) { return yes == voters; };
constexpr auto any_of = [](Lanes yes, Lanes) { return yes != 0; };
constexpr auto unanimous = [](Lanes yes, Lanes voters) { return yes == 0 || yes == voters; };
constexpr auto ballot = [](Lanes yes, Lanes) { return yes; };
constexpr auto lesser = [](auto a, auto b) { return std::min(a, b); };
constexpr auto greater = [](auto a, auto b) { return std::max(a, b); };

constexpr auto shuffle_rows = std::to_array<CollectiveRow>({
    {".up", ".b32", together<shuffle<Shuffle::up>>},
    {".down", ".b32", together<shuffle<Shuffle::down>>},
    {".bfly", ".b32", together<shuffle<Shuffle::butterfly>>},
    {".idx", ".b32", together<shuffle<Shuffle::index>>},
});
constexpr auto vote_rows = std::to_array<CollectiveRow>({
    {".all", ".pred", together<vote<all_of>>},
    {".any", ".pred", together<vote<any_of>>},
    {".uni", ".pred", together<vote<unanimous>>},
    {".ballot", ".b32", together<vote<ballot>>},
});
constexpr auto match_rows = std::to_array<CollectiveRow>({
    {".any", ".b32", together<match_any<U32>>},
    {".any", ".b64", together<match_any<U64>>},
    {".all", ".b32", together<match_all<U32>>},
    {".all", ".b64", together<match_all<U64>>},
});
constexpr auto reduction_rows = std::to_array<CollectiveRow>({
    {".add", ".u32", together<fold<U32, std::plus<U32>{}>>},
    {".add", ".s32", together<fold<U32, std::plus<U32>{}>>},
    {".min", ".u32", together<fold<U32, lesser>>},
    {".min", ".s32", together<fold<S32, lesser>>},
    {".max", ".u32", together<fold<U32, greater>>},
    {".max", ".s32", together<fold<S32, greater>>},
    {".and", ".b32", together<fold<U32, std::bit_and<U32>{}>>},
    {".or", ".b32", together<fold<U32, std::bit_or<U32>{}>>},
    {".xor", ".b32", together<fold<U32, std::bit_xor<U32>{}>>},
});
template <bool of_magnitudes, bool keeps_nan>
constexpr auto float_reduction_rows = std::to_array<CollectiveRow>({
    {".min", ".f32", together<fold_floats<false, of_magnitudes, keeps_nan>>},
    {".max", ".f32", together<fold_floats<true, of_magnitudes, keeps_nan>>},
});

void decode_collective(Decoder& decoder, std::span<const CollectiveRow> rows, std::size_t values,
                       bool may_have_two_outputs, Spread spread = Spread::meets) {
  const auto type = decoder.modifiers().take_type();
  const auto row = std::find_if(rows.begin(), rows.end(), [&](const CollectiveRow& entry) {
    return entry.type == type && decoder.modifiers().take(entry.operation);
  });
  if (row == rows.end()) decoder.refuse();
  Decoder::Slots inputs;
  while (inputs.size() < values)
    inputs.push_back(decoder.input(decoder.operand(inputs.size() + 1), kind_named(type)));
  // Old PTX has no mask, and means the lanes that are here.
  inputs.push_back(decoder.modifiers().take(".sync") ? decoder.input(decoder.operand(values + 1))
                                                     : decoder.emit_value(active_mask, {}));
  const auto& result = decoder.operand(0);
  decoder
      .emit(row->handler,
            may_have_two_outputs && row->operation != ".any" ? decoder.output_pair(result)
                                                             : decoder.outputs(result, 1),
            inputs)
      .spread = spread;
}

}  // namespace

void decode_shuffle(Decoder& decoder) {
  decode_collective(decoder, shuffle_rows, 3, true, Spread::shuffles);
}
void decode_vote(Decoder& decoder) {
  decode_collective(decoder, vote_rows, 1, false, Spread::votes);
}
void decode_match(Decoder& decoder) {
  decode_collective(decoder, match_rows, 1, true);
}
void decode_reduction(Decoder& decoder) {
  if (!ptx::has_modifier(decoder.source(), ".f32"))
    return decode_collective(decoder, reduction_rows, 1, false);
  constexpr std::array rows{float_reduction_rows<false, false>, float_reduction_rows<false, true>,
                            float_reduction_rows<true, false>, float_reduction_rows<true, true>};
  const std::size_t pair = decoder.modifiers().take(".abs") ? 2 : 0;
  decode_collective(decoder, rows[pair + (decoder.modifiers().take(".NaN") ? 1 : 0)], 1, false);
}

void decode_election(Decoder& decoder) {
  decoder.modifiers().take(".sync");
  decoder
      .emit(together<elect>, decoder.output_pair(decoder.operand(0)),
            {decoder.input(decoder.operand(1))})
      .spread = Spread::meets;
}

void decode_active_mask(Decoder& decoder) {
  decoder.modifiers().take(".b32");
  decoder.emit(active_mask, {decoder.output(decoder.operand(0))}, {});
}

void decode_warp_barrier(Decoder& decoder) {
  decoder.modifiers().take(".sync");
  decoder.emit(together<only_meet>, {}, {decoder.input(decoder.operand(0))}).spread = Spread::meets;
}

}  // namespace cukiln::detail::emulator
