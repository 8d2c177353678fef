#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "device/device.hpp"
#include "tune/arguments.hpp"
#include "tune/compare.hpp"

namespace cukiln::detail {

/// Device memory that a kernel can get at.
struct Region {
  std::string name;  ///< "argument 0", "the buffer behind 'out' of argument 1".
  std::uint64_t start = 0;
  View<std::byte> memory{};
  std::shared_ptr<void> owner{};
  ElementsByOffset elements{};
  bool is_writable = false;
  bool is_compared = false;
};

/// Finds all that a kernel can write, by following the pointers in its arguments and variables, and
/// in what those lead to. Throws `invalid-argument` for one that leads to memory of unknown size.
class Reach {
 public:
  Reach(const Engine& engine, const TuneOptions& options);

  void add_arguments(const std::vector<TypedArgument>& arguments);
  /// A module's variable is a place that pointers may lead to, and is then given its value.
  void add_variable(const View<std::byte>& memory);
  void add_value(std::span<const std::byte> bytes, const SharedLayout& layout,
                 const std::string& name, bool is_compared);

  /// In the order in which they were found.
  const std::deque<Region>& regions() const { return regions_; }

 private:
  /// Where a pointer was found.
  struct PointerOrigin {
    const std::string& holder;
    const Layout& layout;
    std::size_t offset;
    bool is_compared;
    bool is_in_buffer;  ///< Which may hold anything before the kernel has run.
  };
  struct Scan {
    Region* region;
    std::size_t offset;
    SharedLayout element;
    bool is_compared;
  };

  Region& region_of(const View<std::byte>& memory, const std::string& name);
  Region* region_at(std::uint64_t address, const std::function<std::string()>& name);
  Region* listed_region_at(std::uint64_t address);
  void enter(Region& region, std::size_t offset, const SharedLayout& element, bool is_writable,
             bool is_compared);
  void follow(std::uint64_t address, const SharedLayout& pointer, const PointerOrigin& origin);
  bool needs_following(std::uint64_t address, const Layout* pointer, const PointerOrigin& origin);
  void search(std::span<const std::byte> bytes, const SharedLayout& layout,
              const std::string& holder, bool is_compared, bool is_in_buffer);
  void finish_scans();

  const Engine engine_;
  const TuneOptions& options_;
  const std::shared_ptr<Device> device_;
  std::vector<OwnBuffers::Extent> own_;
  std::deque<Region> regions_;
  std::map<std::pair<std::uint64_t, std::size_t>, Region*> by_extent_;
  std::vector<Region*> listed_;
  std::map<std::uint64_t, std::size_t> variables_;
  std::deque<Scan> scans_;
  /// For each region and type, the offsets at which an element has been searched.
  std::map<std::pair<const Region*, std::string>, std::vector<bool>> searched_;
  std::size_t questions_left_ = 1024;  // To the driver, about integers that may be addresses.
};

}  // namespace cukiln::detail
