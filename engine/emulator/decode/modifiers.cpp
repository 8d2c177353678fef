#include "emulator/decode/modifiers.hpp"

#include "emulator/arithmetic/forms.hpp"

namespace cukiln::detail::emulator {

std::optional<Space> space_named(std::string_view word) {
  if (word == ".global") return Space::global;
  if (word == ".local") return Space::local;
  if (word == ".const") return Space::constant;
  // Without a cluster launch, each block is a cluster of its own.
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

Space Modifiers::take_space() {
  for (auto word = words_.begin(); word != words_.end(); ++word) {
    if (const auto space = space_named(*word)) {
      words_.erase(word);
      return *space;
    }
  }
  return Space::generic;
}

std::string_view Modifiers::take_type() {
  constexpr auto types = std::to_array<std::string_view>(
      {".b8",  ".b16", ".b32", ".b64", ".b128",  ".u8",   ".u16",    ".u32", ".u64", ".s8",
       ".s16", ".s32", ".s64", ".f16", ".f16x2", ".bf16", ".bf16x2", ".f32", ".f64", ".pred"});
  const auto found = std::find_first_of(words_.begin(), words_.end(), types.begin(), types.end());
  if (found == words_.end()) return {};
  const auto type = *found;
  words_.erase(found);
  return type;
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
