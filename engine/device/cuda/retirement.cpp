#include "device/cuda/retirement.hpp"

#include <algorithm>
#include <utility>

namespace cukiln::detail::cuda {

void Retirement::Queue::push(Retired object) {
  bytes += object.bytes;
  objects.push_back(std::move(object));
}

Retired Retirement::Queue::pop() {
  auto object = std::move(objects.front());
  objects.pop_front();
  bytes -= object.bytes;
  return object;
}

bool Retirement::is_full(const Queue& queue) const {
  constexpr std::size_t most_objects = 1 << 16;
  return queue.bytes > most_bytes_ || queue.objects.size() > most_objects;
}

void Retirement::place(Retired object, Batch& finished) {
  auto& [loans, events] = object.uses;
  std::erase_if(loans, [](const Loan& loan) { return loan.is_over(); });
  if (!loans.empty()) return lent_.push(std::move(object));
  if (!events || object.kind != Retired::Kind::pooled) return unfollowed_.push(std::move(object));
  for (; !events->empty(); events->pop_back()) {
    const auto status = driver_.cuEventQuery(events->back());
    if (status != success)
      return (status == not_ready ? followed_ : unfollowed_).push(std::move(object));
    pool_.order_after(events->back());
    driver_.cuEventDestroy(events->back());
  }
  finished.push_back(std::move(object));
}

// What is still in use goes to the back, so that it holds up nothing behind it.
void Retirement::look_for_finished(std::size_t most_misses, Batch& finished) {
  for (auto* queue : {&lent_, &followed_}) {
    std::size_t misses = 0;
    for (auto left = queue->objects.size(); left > 0 && misses < most_misses; --left) {
      const auto before = queue->objects.size();
      place(queue->pop(), finished);
      if (queue->objects.size() == before) ++misses;
    }
  }
}

void Retirement::free_all(const Batch& batch) {
  if (batch.empty()) return;
  {
    // First, as the driver may give out the same handle again at once.
    const std::lock_guard lock(mutex_);
    for (const auto& object : batch)
      object.kind == Retired::Kind::texture ? textures_.erase(object.handle)
                                            : memory_.erase(object.handle);
    count_ -= batch.size();
  }
  for (const auto& object : batch) {
    for (auto* event : object.uses.events.value_or(std::vector<Event>()))
      driver_.cuEventDestroy(event);
    object.free();
  }
}

void Retirement::add(Retired object) {
  Batch finished;
  {
    const std::lock_guard lock(mutex_);
    look_for_finished(2, finished);
    if (object.kind == Retired::Kind::texture) {
      textures_.insert(object.handle);
    } else if (object.kind != Retired::Kind::module) {
      memory_[object.handle] = object.bytes;
    }
    object.number = next_number_++;
    ++count_;
    place(std::move(object), finished);
  }
  free_all(finished);
}

void Retirement::collect() {
  Batch finished;
  {
    const std::lock_guard lock(mutex_);
    look_for_finished(2, finished);
  }
  free_all(finished);
}

void Retirement::make_room() {
  while (!is_empty()) {
    Batch finished;
    std::optional<Retired> oldest;
    std::unique_lock lock(mutex_);
    look_for_finished(is_full(followed_) ? SIZE_MAX : 2, finished);
    if (auto& objects = followed_.objects; is_full(followed_)) {
      std::iter_swap(objects.begin(), std::min_element(objects.begin(), objects.end(),
                                                       [](const auto& a, const auto& b) {
                                                         return a.number < b.number;
                                                       }));
      oldest = followed_.pop();
    }
    const bool must_settle = is_full(unfollowed_);
    lock.unlock();
    free_all(finished);
    if (!oldest) return must_settle ? settle() : void();
    for (auto* event : oldest->uses.events.value()) driver_.cuEventSynchronize(event);
    Batch waited_for;
    lock.lock();
    place(std::move(*oldest), waited_for);
    lock.unlock();
    free_all(waited_for);
  }
}

// Unlike cuCtxSynchronize and cuCtxRecordEvent, which cover the same work, cuMemFree ends no
// capture.
bool Retirement::wait_for_device() const {
  void* scrap = nullptr;
  if (driver_.cuMemAlloc(&scrap, 1) == success) return driver_.cuMemFree(scrap) == success;
  return driver_.cuCtxSynchronize() == success;
}

void Retirement::settle() {
  if (is_empty()) return;
  if (const auto before = mark(); wait_for_device()) free_before(before);
}

void Retirement::settle_modules() {
  std::unique_lock lock(mutex_);
  const bool has_module = count_ > memory_.size() + textures_.size();
  lock.unlock();
  if (has_module) settle();
}

std::uint64_t Retirement::mark() {
  const std::lock_guard lock(mutex_);
  return next_number_;
}

void Retirement::free_before(std::uint64_t mark) {
  Batch finished;
  {
    const std::lock_guard lock(mutex_);
    look_for_finished(SIZE_MAX, finished);
    for (auto* queue : {&followed_, &unfollowed_}) {
      for (auto left = queue->objects.size(); left > 0; --left) {
        auto object = queue->pop();
        object.number < mark ? finished.push_back(std::move(object))
                             : queue->push(std::move(object));
      }
    }
  }
  free_all(finished);
}

void Retirement::end() {
  if (is_empty()) return;
  wait_for_device();
  free_before(mark());
}

bool Retirement::holds_memory_at(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  auto found = memory_.upper_bound(address);
  if (found == memory_.begin()) return false;
  --found;
  return address - found->first < found->second;
}

bool Retirement::holds_texture(TextureHandle handle) {
  const std::lock_guard lock(mutex_);
  return textures_.contains(handle);
}

}  // namespace cukiln::detail::cuda
