#include "emulator/definedness/causes.hpp"

#include "emulator/decode/program.hpp"

namespace cukiln::detail::emulator {

Diagnostic Cause::place() const {
  return program != nullptr ? program->blame(stack, {}) : placed;
}

const Cause* Causes::add(Cause cause) {
  const std::lock_guard lock(mutex_);
  auto& known = of_programs_[{cause.program, cause.kind, cause.stack, cause.object, cause.size,
                              cause.earlier.get()}];
  if (!known) known = std::make_shared<Cause>(std::move(cause));
  return known.get();
}

void Causes::forget(const Program& program) {
  const std::lock_guard lock(mutex_);
  std::erase_if(of_programs_, [&](const auto& entry) {
    if (entry.second->program == &program) left_over_.push_back(entry.second);
    return entry.second->program == &program;
  });
  // The end of one may leave an earlier one unused.
  while (std::erase_if(left_over_, [](const auto& cause) { return cause.use_count() == 1; }) > 0) {
  }
  for (const auto& cause : left_over_) {
    cause->placed = cause->place();
    cause->program = nullptr;
  }
}

}  // namespace cukiln::detail::emulator
