#include "emulator/decode/modifiers.hpp"

#include "emulator/arithmetic/forms.hpp"

namespace cukiln::detail::emulator {

std::optional<Space> space_named(std::string_view word) {
  if (word == ".global") return Space::global;
  if (word == ".local") return Space::local;
  if (word == ".const") return Space::constant;
  if (word == ".shared" || word == ".shared::cta" || word == ".shared::cluster")
    return Space::shared;
  if (word == ".param" || word == ".param::entry" || word == ".param::func")
    return Space::parameter;
  return std::nullopt;
}

std::string_view Modifiers::take_any(Words words) {
  std::string_view first;
  for (const auto word : words) {
    if (take(word) && first.empty()) first = word;
  }
  return first;
}

std::string_view Modifiers::take_first(bool (*is_wanted)(std::string_view word)) {
  const auto found = std::find_if(words_.begin(), words_.end(), is_wanted);
  if (found == words_.end()) return {};
  const auto word = *found;
  words_.erase(found);
  return word;
}

Space Modifiers::take_space() {
  const auto is_space = [](std::string_view word) { return space_named(word).has_value(); };
  return space_named(take_first(is_space)).value_or(Space::generic);
}

std::string_view Modifiers::take_type() {
  static constexpr auto types = std::to_array<std::string_view>(
      {".b8",  ".b16", ".b32", ".b64", ".b128",  ".u8",   ".u16",    ".u32", ".u64", ".s8",
       ".s16", ".s32", ".s64", ".f16", ".f16x2", ".bf16", ".bf16x2", ".f32", ".f64", ".pred"});
  return take_first([](std::string_view word) {
    return std::find(types.begin(), types.end(), word) != types.end();
  });
}

int Modifiers::take_vector() {
  const auto word = take_any({".v2", ".v4", ".v8"});
  return word.empty() ? 1 : word[2] - '0';
}

void Modifiers::take_cache_hints() {
  take_any({".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"});
  std::erase_if(words_, [](std::string_view word) {
    return word.starts_with(".L1::") || word.starts_with(".L2::");
  });
}

}  // namespace cukiln::detail::emulator
