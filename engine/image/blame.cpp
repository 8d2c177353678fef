#include "image/blame.hpp"

#include <algorithm>

#include "image/origin.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t most_places = 6;

/// The user's lines in a call stack, innermost first. If it has none, its line of PTX.
std::vector<Place> places_in(const ImageData& image, const CallStack& stack, bool& is_generated) {
  std::vector<std::uint32_t> ends;
  for (const auto& text : image.ptx.texts())
    ends.push_back((ends.empty() ? 0 : ends.back()) + std::count(text.begin(), text.end(), '\n') +
                   1);
  std::vector<Place> found;
  std::optional<Place> in_ptx;
  std::map<std::size_t, ptx::LineTable> tables;
  for (std::size_t i = 0; i < stack.size() && found.size() < most_places; ++i) {
    const std::size_t unit = std::lower_bound(ends.begin(), ends.end(), stack[i]) - ends.begin();
    if (stack[i] == 0 || unit == ends.size() || (i > 0 && stack[i] == stack[i - 1])) continue;
    const auto line = static_cast<int>(stack[i] - (unit > 0 ? ends[unit - 1] : 0));
    const auto own_place = [&] { return place_in(image.ptx_names[unit], image.ptx[unit], line); };
    const auto& sources = image.ptx_sources[unit];
    if (!sources) {
      found.push_back(own_place());
      continue;
    }
    if (!in_ptx) in_ptx = own_place();
    for (const auto& frame : tables.try_emplace(unit, image.ptx[unit]).first->second.at(line)) {
      if (auto place = sources->place({frame})) found.push_back(std::move(*place));
    }
  }
  is_generated = found.empty() && in_ptx;
  if (found.empty()) found.push_back(in_ptx.value_or(Place{image.name}));
  return found;
}

}  // namespace

Place place_of(const ImageData& image, const CallStack& stack) {
  bool is_generated = false;
  return places_in(image, stack, is_generated).front();
}

Diagnostic blame(const ImageData& image, const CallStack& stack, Diagnostic diagnostic) {
  bool is_generated = false;
  auto found = places_in(image, stack, is_generated);
  for (std::size_t unit = 0; unit < image.ptx.size(); ++unit) {
    if (!image.ptx_sources[unit] && image.ptx_names[unit] == found[0].file)
      note_producer(image.ptx[unit], found[0].line, diagnostic);
  }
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

}  // namespace cukiln::detail
