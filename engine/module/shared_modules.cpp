#include "module/shared_modules.hpp"

#include <algorithm>

#include "image/symbol_names.hpp"
#include "platform/fork.hpp"

namespace cukiln::detail {
namespace {

/// The host can write even a const one, so only the toolkit's own tables may be shared.
bool has_users_variable(const ImageData& image) {
  return std::any_of(
      image.variables.begin(), image.variables.end(),
      [](const ImageVariable& variable) { return !is_toolkit_variable(variable.name); });
}

std::size_t bytes_of_code(const ImageData& image) {
  auto bytes = image.cubin.size();
  for (const auto& [ptx, tables] : image.ptx.units()) bytes += ptx.size();
  for (const auto& variable : image.variables) bytes += variable.size;
  return bytes;
}

}  // namespace

std::shared_ptr<DeviceModule> SharedModules::find(const ImageData& image) {
  const auto found = by_image_.find(&image);
  if (found == by_image_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return {entries_.front(), entries_.front()->module.get()};
}

std::shared_ptr<DeviceModule> SharedModules::load(Device& device,
                                                  const std::shared_ptr<const ImageData>& image,
                                                  const LoadSettings& settings) {
  constexpr std::size_t most_modules = 1024;
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  // In a child, a GPU refuses the load, and the lock may be held for good.
  if (has_users_variable(*image) || ForkWatch::in_child()) return device.load(*image, settings);
  std::unique_lock lock(mutex_);
  if (auto module = find(*image)) return module;
  lock.unlock();
  const auto entry = std::make_shared<Entry>(Entry{image, device.load(*image, settings)});
  Entries dropped;  // After the lock is released.
  lock.lock();
  if (!by_image_.contains(image.get())) {
    by_image_[image.get()] = entries_.insert(entries_.begin(), entry);
    bytes_ += bytes_of_code(*image);
  }
  auto module = find(*image);
  while (entries_.size() > most_modules || (bytes_ > most_bytes && entries_.size() > 1)) {
    bytes_ -= bytes_of_code(*entries_.back()->image);
    by_image_.erase(entries_.back()->image.get());
    dropped.splice(dropped.end(), entries_, std::prev(entries_.end()));
  }
  lock.unlock();
  return module;
}

}  // namespace cukiln::detail
