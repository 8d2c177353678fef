#include "cukiln/data_type.hpp"

#include <array>
#include <map>
#include <mutex>

#include "diagnostics/report.hpp"
#include "platform/fork.hpp"
#include "platform/process_static.hpp"
#include "types/host_layout.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {

struct MadeType {
  SharedLayout layout{};
  std::uint64_t digest = 0;
  std::array<std::string, 2> spellings{};
  std::array<HostType, 2> types{};  ///< Plain, and const.
};

namespace {

SharedLayout copy_of(const Layout& layout) {
  LayoutTable table;
  const auto place = table.place_of(layout);
  const auto copies = layouts_of(table.records());
  if (!copies || layout.size == 0) {
    fail(code::invalid_argument, fmt::format("'{}' is no possible type", layout.name),
         "give it a size, and members that lie within it, in the order of their offsets");
  }
  return (*copies)[place];
}

const MadeType& made_type(const Layout& layout) {
  struct MadeTypes {
    ProcessMutex mutex;
    std::map<std::uint64_t, MadeType> by_digest;
  };
  static auto& all = process_static<MadeTypes>();
  auto copy = copy_of(layout);
  const auto digest = add_host_layout(copy);
  const std::lock_guard lock(all.mutex);
  auto& made = all.by_digest[digest];
  if (made.layout) return made;
  made = {std::move(copy), digest};
  for (const bool is_const : {false, true}) {
    // As a compiler spells it, which is what `name_of` reads.
    made.spellings[is_const] = fmt::format("[T = {}{}]", is_const ? "const " : "", layout.name);
    made.types[is_const] = {.type = brief_type(layout),
                            .is_const = is_const,
                            .spelling = made.spellings[is_const].c_str(),
                            .kind = layout.kind,
                            .size = layout.size,
                            .alignment = layout.alignment,
                            .digest = &made.digest};
  }
  return made;
}

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

DataType::DataType() {
  static const auto& bytes = detail::made_type({.name = "byte", .size = 1, .alignment = 1});
  made_ = &bytes;
}

DataType::DataType(const Layout& layout) : made_(&detail::made_type(layout)) {}

const Layout& DataType::layout() const noexcept {
  return *made_->layout;
}

const detail::HostType& DataType::host_type(bool is_const) const noexcept {
  return made_->types[is_const];
}

}  // namespace cukiln::inline CUKILN_RELEASE
