#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace cukiln::detail {

/// The values of arrays of 32-bit words that some PTX declares without them, by name.
using PtxTables = std::map<std::string, std::string>;

/// ".b32 name[25600]".
std::string table_declaration(const std::string& name, std::size_t bytes);
/// Little-endian numbers of `width` bytes, as C++ and PTX both list them.
std::string numbers_in(std::string_view bytes, std::size_t width);
std::string with_tables(std::string ptx, const PtxTables& tables);

/// The PTX of an image's units. cuRAND's tables are three times as large as text, and a GPU that
/// gets a cubin never needs that, so they are written out at the first use.
class ImagePtx {
 public:
  void add(std::string ptx, PtxTables tables) {
    units_.emplace_back(std::move(ptx), std::move(tables));
  }

  bool empty() const { return units_.empty(); }
  std::size_t size() const { return units_.size(); }
  const std::string& operator[](std::size_t unit) const { return texts()[unit]; }
  const std::vector<std::string>& texts() const;
  /// Each without the values of its tables, and those.
  const std::vector<std::pair<std::string, PtxTables>>& units() const { return units_; }

  auto fields() { return std::tie(units_); }

 private:
  struct Texts {
    std::once_flag made;
    std::vector<std::string> units;
  };

  std::vector<std::pair<std::string, PtxTables>> units_;
  std::shared_ptr<Texts> texts_ = std::make_shared<Texts>();
};

}  // namespace cukiln::detail
