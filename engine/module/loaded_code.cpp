#include "module/loaded_code.hpp"

#include <set>

namespace cukiln::detail {
namespace {

/// A larger variable is copied on the device, and not searched for addresses.
constexpr std::size_t largest_searched = std::size_t{16} << 20;

/// Where the variables of the old code have gone.
class Moves {
 public:
  void add(const void* from, const void* to, std::size_t size) {
    moves_[reinterpret_cast<std::uintptr_t>(from)] = {reinterpret_cast<std::uintptr_t>(to), size};
  }

  /// Code does not record which words are pointers. One that has the very address of a variable is
  /// taken for one.
  std::uint64_t apply(std::uint64_t word) const {
    auto move = moves_.upper_bound(word);
    if (move == moves_.begin()) return word;
    const auto offset = word - (--move)->first;
    return offset <= move->second.size ? move->second.to + offset : word;
  }

 private:
  struct Move {
    std::uint64_t to;
    std::size_t size;
  };
  std::map<std::uint64_t, Move> moves_;
};

}  // namespace

LoadedCode::LoadedCode(Device& device, std::shared_ptr<const ImageData> data,
                       const LoadSettings& settings)
    : image(std::move(data)), module(device.load(*image, settings)), device_(device) {
  if (!settings.replaceable) return;
  std::set<std::string> ambiguous;  // Linked units may each have a static variable of one name.
  for (const auto& variable : image->variables) {
    try {
      if (!storage_.emplace(variable.name, Storage{&variable, module->variable(variable)}).second)
        ambiguous.insert(variable.name);
    } catch (const Error&) {  // The linker has dropped it.
    }
  }
  for (const auto& name : ambiguous) storage_.erase(name);
  for (auto& [name, storage] : storage_) {
    if (storage.variable->initializer.has_addresses) storage.first_value = read(storage);
  }
}

LoadedCode::Words LoadedCode::read(const Storage& storage) const {
  const auto size = storage.variable->size;
  Words words((size + 7) / 8);
  device_.copy(words.data(), storage.address, size, CopyDirection::to_host, nullptr);
  device_.synchronize(static_cast<CUstream_st*>(nullptr));
  return words;
}

void LoadedCode::inherit_variables(LoadedCode& old) {
  Moves moves;
  std::vector<std::pair<const Storage*, const Storage*>> kept;
  for (const auto& [name, after] : storage_) {
    const auto found = old.storage_.find(name);
    if (found == old.storage_.end()) continue;
    const auto& before = found->second;
    const auto size = after.variable->size;
    moves.add(before.address, after.address, std::min(size, before.variable->size));
    if (size > 0 && size == before.variable->size &&
        after.variable->initializer.digest == before.variable->initializer.digest)
      kept.emplace_back(&before, &after);
  }
  for (const auto& [before, after] : kept) {
    const auto size = after->variable->size;
    const bool has_addresses = !before->first_value.empty() && !after->first_value.empty();
    if (!has_addresses && (size < 8 || size > largest_searched)) {
      device_.copy(after->address, before->address, size, CopyDirection::on_device, nullptr);
      continue;
    }
    auto words = read(*before);
    for (std::size_t i = 0; i < size / 8; ++i) {
      // The loader knows the new addresses of functions and strings too.
      const bool is_untouched = has_addresses && words[i] == before->first_value[i];
      words[i] = is_untouched ? after->first_value[i] : moves.apply(words[i]);
    }
    // A copy from pageable memory has left it by the time that it returns.
    device_.copy(after->address, words.data(), size, CopyDirection::to_device, nullptr);
  }
  device_.synchronize();
}

}  // namespace cukiln::detail
