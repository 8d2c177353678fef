#include "staging.hpp"

#include <algorithm>

namespace cukiln::python {

void Staging::plan() {
  constexpr std::size_t widest_access = 32;
  std::sort(ranges_.begin(), ranges_.end(), [](const Range& a, const Range& b) {
    return std::less()(a.host.data(), b.host.data());
  });
  for (const auto& [host, is_written] : ranges_) {
    if (host.empty()) continue;
    auto* const end = host.data() + host.size();
    if (copies_.empty() || !std::less()(host.data(), copies_.back().end)) {
      copies_.push_back({host.data(), end});
      continue;
    }
    auto& copy = copies_.back();
    copy.end = std::max(copy.end, end);
    // An array that starts inside another is then aligned as well as it is on the host.
    if (host.data() != copy.begin)
      copy.lead = reinterpret_cast<std::uintptr_t>(copy.begin) % widest_access;
  }
}

void Staging::copy_in(const Engine& engine) {
  plan();
  for (auto& [begin, end, lead, memory] : copies_) {
    const std::span<const std::byte> host(begin, end);
    if (lead == 0) {
      memory = engine.upload(host);  // Unlike a view's upload, this waits for no other work.
      continue;
    }
    memory = engine.allocate<std::byte>(lead + host.size());
    memory.subview(lead, host.size()).upload(host);
  }
}

View<std::byte> Staging::copy_of(std::span<std::byte> host) const {
  const auto copy = std::find_if(copies_.begin(), copies_.end(), [&host](const Copy& one) {
    return std::less()(host.data(), one.end);
  });
  return copy->memory.subview(copy->lead + (host.data() - copy->begin), host.size());
}

void Staging::copy_out(StreamRef stream) const {
  for (const auto& [host, is_written] : ranges_) {
    if (is_written && !host.empty()) copy_of(host).download_async(host, stream);
  }
}

void Staging::redirect(const std::function<void()>& write) const {
  std::vector<std::vector<std::byte>> originals;
  originals.reserve(copies_.size());
  for (const auto& copy : copies_) originals.emplace_back(copy.begin, copy.end);
  std::exception_ptr failure;
  try {
    write();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    auto& [begin, end, lead, memory] = copies_[i];
    auto& content = originals[i];
    if (std::equal(content.begin(), content.end(), begin)) continue;
    std::swap_ranges(content.begin(), content.end(), begin);
    memory.subview(lead, content.size()).upload(content);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cukiln::python
