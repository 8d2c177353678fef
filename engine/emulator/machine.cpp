#include "emulator/machine.hpp"

#include <algorithm>
#include <cstdio>

namespace cukiln::detail::emulator {

void PrintedText::append(std::string_view text) {
  std::unique_lock lock(mutex_);
  text_ += text;
  const bool is_full = text_.size() > size_;
  lock.unlock();
  if (is_full) flush();
}

void PrintedText::raise_size(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  size_ = std::max(size_, bytes);
}

void PrintedText::flush() {
  const std::lock_guard lock(mutex_);
  if (text_.empty()) return;
  std::fwrite(text_.data(), 1, text_.size(), stdout);
  std::fflush(stdout);
  text_.clear();
}

}  // namespace cukiln::detail::emulator
