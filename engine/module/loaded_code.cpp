#include "module/loaded_code.hpp"

#include "module/edit_effects.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

/// A larger variable is searched for addresses only if its type has a pointer.
constexpr std::size_t largest_searched = std::size_t{16} << 20;

/// Where the variables of the old code have gone.
class Moves {
 public:
  void add(const void* from, const void* to, std::size_t size) {
    moves_[reinterpret_cast<std::uintptr_t>(from)] = {reinterpret_cast<std::uintptr_t>(to), size};
  }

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

/// For each 8 bytes, whether they are a pointer, or of a type that may hide one.
std::vector<bool> address_words(const Layout& layout) {
  std::vector<bool> words(layout.size / 8);
  for_each_run(layout, [&words](const LeafRun& run) {
    const auto bytes = run.count * run.layout->size;
    if (run.bits > 0 || !may_be_address(*run.layout, bytes)) return;
    for (auto word = (run.offset + 7) / 8; word < (run.offset + bytes) / 8; ++word)
      words[word] = true;
  });
  return words;
}

}  // namespace

LoadedCode::LoadedCode(Device& device, std::shared_ptr<const ImageData> data,
                       std::shared_ptr<DeviceModule> loaded, const LoadSettings& settings)
    : image(std::move(data)), module(std::move(loaded)), device_(device) {
  if (!settings.replaceable) return;
  for (const auto& [name, variable] : variables_by_name(*image)) {
    try {
      storage_.emplace(name, Storage{variable, module->variable(*variable)});
    } catch (const Error&) {  // The linker has dropped it.
    }
  }
  for (auto& [name, storage] : storage_) {
    if (storage.variable->initializer.has_addresses) storage.first_value = read(storage);
  }
}

CUstream_st* LoadedCode::stream() {
  if (!stream_) stream_ = device_.create_stream(false);
  return stream_.get();
}

LoadedCode::Words LoadedCode::read(const Storage& storage) {
  const auto size = storage.variable->size;
  Words words((size + 7) / 8);
  device_.copy(words.data(), storage.address, size, CopyDirection::to_host, stream());
  device_.synchronize(stream());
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
    if (size > 0 && keeps_its_value(*before.variable, *after.variable))
      kept.emplace_back(&before, &after);
  }
  for (const auto& [before, after] : kept) {
    const auto size = after->variable->size;
    const bool has_addresses = !before->first_value.empty() && !after->first_value.empty();
    const auto& layout = *after->variable->layout;
    if (!has_addresses && !holds_pointer(layout) &&
        (size > largest_searched || !may_hold_address(layout))) {
      device_.copy(after->address, before->address, size, CopyDirection::on_device, stream());
      continue;
    }
    auto words = read(*before);
    const auto is_address = address_words(layout);
    for (std::size_t i = 0; i < is_address.size(); ++i) {
      if (!is_address[i]) continue;
      // The loader knows the new addresses of functions and strings too.
      const bool is_untouched = has_addresses && words[i] == before->first_value[i];
      words[i] = is_untouched ? after->first_value[i] : moves.apply(words[i]);
    }
    // A copy from pageable memory has left it by the time that it returns.
    device_.copy(after->address, words.data(), size, CopyDirection::to_device, stream());
  }
  if (!kept.empty()) device_.synchronize(stream());
}

}  // namespace cukiln::detail
