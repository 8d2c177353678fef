#include "image/image_ptx.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>

namespace cukiln::detail {

std::string table_declaration(const std::string& name, std::size_t bytes) {
  return fmt::format(".b32 {}[{}]", name, bytes / 4);
}

std::string numbers_in(std::string_view bytes, std::size_t width) {
  std::string text;
  for (; bytes.size() >= width; bytes.remove_prefix(width)) {
    std::uint64_t number = 0;
    std::memcpy(&number, bytes.data(), width);
    text.append(text.empty() ? "" : ", ") += fmt::format_int(number).c_str();
  }
  return text;
}

std::string with_tables(std::string ptx, const PtxTables& tables) {
  for (const auto& [name, bytes] : tables) {
    const auto declaration = table_declaration(name, bytes.size());
    if (const auto place = ptx.find(declaration); place != std::string::npos)
      ptx.insert(place + declaration.size(), " = {" + numbers_in(bytes, 4) + "}");
  }
  return ptx;
}

const std::vector<std::string>& ImagePtx::texts() const {
  std::call_once(texts_->made, [this] {
    std::vector<std::string> texts;
    texts.reserve(units_.size());
    for (const auto& [ptx, tables] : units_) texts.push_back(with_tables(ptx, tables));
    texts_->units = std::move(texts);
  });
  return texts_->units;
}

}  // namespace cukiln::detail
