#pragma once

#include <random>
#include <string>
#include <string_view>

namespace test {

/// `text` after a few random edits, for property tests. New bytes come from `alphabet`, or are any.
inline std::string mutated(std::string text, std::mt19937& random, std::string_view alphabet = {}) {
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const auto place = random() % text.size();
    const auto byte =
        alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    switch (random() % 8) {
      case 0: text.erase(place, random() % 12); break;
      case 1: text.insert(place, 1, byte); break;
      case 2: text.insert(place, text.substr(random() % text.size(), random() % 20)); break;
      case 3: text.resize(random() % 4 == 0 ? place : text.size()); break;
      default: text[place] = byte;
    }
  }
  return text;
}

}  // namespace test
