#include <algorithm>

#include "device/emulator/decode/program.hpp"

// The half of Program that leads from instructions back to the user's source.
namespace cukiln::detail::emulator {
namespace {

constexpr std::size_t most_places = 6;

}  // namespace

Site Program::site_of(std::size_t unit, ptx::Position position) const {
  return units_[unit].first_site + position.line;
}

std::vector<Place> Program::places(const std::vector<Site>& stack, bool& is_generated) const {
  std::vector<Place> found;
  std::optional<Place> in_ptx;
  std::map<std::size_t, ptx::LineTable> tables;
  for (std::size_t i = 0; i < stack.size() && found.size() < most_places; ++i) {
    if (stack[i] == 0 || (i > 0 && stack[i] == stack[i - 1])) continue;
    std::size_t unit = units_.size() - 1;
    while (units_[unit].first_site >= stack[i]) --unit;
    const auto line = static_cast<int>(stack[i] - units_[unit].first_site);
    const auto& module = units_[unit].module;
    const auto& sources = image_.ptx_sources[unit];
    if (!sources) {
      found.push_back(module.place({line}));
      continue;
    }
    if (!in_ptx) in_ptx = module.place({line});
    for (const auto& frame : tables.try_emplace(unit, *module.text).first->second.at(line)) {
      if (auto place = sources->place({frame})) found.push_back(std::move(*place));
    }
  }
  is_generated = found.empty() && in_ptx;
  if (found.empty()) found.push_back(in_ptx.value_or(Place{image_.name}));
  return found;
}

Place Program::place(const std::vector<Site>& stack) const {
  bool is_generated = false;
  return places(stack, is_generated).front();
}

Diagnostic Program::blame(const std::vector<Site>& stack, Diagnostic diagnostic) const {
  bool is_generated = false;
  auto found = places(stack, is_generated);
  for (std::size_t i = 1; i < std::min(found.size(), most_places); ++i) {
    if (found[i].line != found[i - 1].line || found[i].file != found[i - 1].file)
      diagnostic.notes.push_back("called from " + to_string(found[i]));
  }
  if (is_generated) {
    diagnostic.notes.emplace_back(
        "this is a line of the generated PTX; code that is compiled by an emulated engine, or "
        "checked, has the source's lines");
  }
  return at(std::move(found.front()), std::move(diagnostic));
}

}  // namespace cukiln::detail::emulator
