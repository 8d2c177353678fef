#include "compile/tools/nvrtc_runner.hpp"

#include <algorithm>
#include <utility>

#include "compile/messages/tool_log.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// A source with structs needs two, one of them for the compile for its types.
constexpr std::size_t most_planned = 2;
constexpr std::size_t most_kept = 2 * most_planned;  // CUB's takes 180 MB.
/// Making one costs under two compiles, so it pays once the same headers have been read twice.
constexpr int sightings_that_pay = 2;

}  // namespace

std::optional<Preamble> NvrtcRunner::preamble_of(const Toolkit& toolkit, const NvrtcInput& input,
                                                 std::optional<int> last_line) {
  if (!enabled_ || !last_line || !toolkit.info().abilities.precompiled_headers) return std::nullopt;
  const auto directives = leading_directives(input.texts.front().text, *last_line);
  if (!directives) return std::nullopt;
  if (!std::exchange(has_heap_, true)) set_header_heap(toolkit);
  return Preamble{input, directives->size()};
}

void NvrtcRunner::run_early(const Toolkit& toolkit, NvrtcInput input,
                            std::optional<int> last_line) {
  if (!enabled_) return;
  if (const auto preamble = preamble_of(toolkit, input, last_line)) {
    if (const auto* header = find(toolkit, preamble->key(), input);
        header != nullptr && header->file)
      input = preamble->replaced_by(header->record, header->file->path());
  }
  log_.run_early(toolkit, std::move(input));
}

NvrtcOutput NvrtcRunner::run(const Toolkit& toolkit, const NvrtcInput& input,
                             std::optional<int> last_line, Dependencies& dependencies) {
  const auto preamble = preamble_of(toolkit, input, last_line);
  if (!preamble) return log_.run(toolkit, input, dependencies);

  const auto key = preamble->key();
  auto* header = find(toolkit, key, input);
  const bool is_unshareable = header != nullptr && !header->file && !header->record.is_refused;
  if (is_unshareable) header = nullptr;
  if (const auto seen = sightings_.find(key);
      header == nullptr && seen != sightings_.end() && seen->second >= sightings_that_pay) {
    make(toolkit, key, *preamble);
    header = find(toolkit, key, input);  // A file may have changed meanwhile.
  }
  if (header != nullptr && header->file) {
    auto output = log_.run(toolkit, preamble->replaced_by(header->record, header->file->path()),
                           dependencies);
    if (!log_.last().has_built_in &&
        !is_kind(output.log, MessageKind::unusable_precompiled_header)) {
      dependencies.merge(header->record.dependencies);
      output.log.insert(0, header->record.log);
      ++heavy_runs_;
      ++hits_;
      return output;
    }
    *header = {{.is_refused = true}};
  }

  auto output = log_.run(toolkit, input, dependencies);
  if (header == nullptr && log_.last().heavy && dependencies.obstacle().empty()) {
    ++heavy_runs_;
    if (sightings_.size() > 1000) sightings_.clear();
    ++sightings_[key];
    forget_plan(key);
    plans_.push_front({key, &toolkit, input, preamble->directives_size, current_directory(),
                       is_unshareable ? "" : digest_of_output(output)});
    if (plans_.size() > most_planned) plans_.pop_back();
  }
  return output;
}

PrecompiledHeader* NvrtcRunner::find(const Toolkit& toolkit, const std::string& key,
                                     const NvrtcInput& input) {
  const auto found = std::find_if(kept_.begin(), kept_.end(), [&](const Kept& entry) {
    return entry.key == key && entry.header.record.serves(input);
  });
  if (found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
    return &found->header;
  }
  if (store_ == nullptr) return nullptr;
  stored_ = store_->find(toolkit, key, input);
  relies_on_store_ |= stored_ && stored_->file;
  return stored_ ? &*stored_ : nullptr;
}

void NvrtcRunner::make(const Toolkit& toolkit, const std::string& key, const Preamble& preamble) {
  forget_plan(key);
  // More kinds of sources than can be kept must not make one at every third compile.
  sightings_[key] = -4 * sightings_that_pay;
  std::erase_if(kept_, [&key](const Kept& entry) {
    return entry.key == key && !entry.header.record.dependencies.hold({});
  });
  if (kept_.size() == most_kept) kept_.pop_back();
  kept_.push_front({key, preamble.precompile(toolkit)});
}

void NvrtcRunner::leave_plans_to_store() {
  std::erase_if(plans_, [this](const HeaderPlan& plan) {
    if (store_ == nullptr || plan.output_digest.empty() || plan.directory != current_directory() ||
        !store_->make_later(plan))
      return false;
    sightings_.erase(plan.key);
    return relies_on_store_ = true;
  });
}

void NvrtcRunner::follow_plan() {
  while (!plans_.empty()) {
    const auto plan = plans_.back();
    change_directory(plan.directory);
    make(*plan.toolkit, plan.key, plan.preamble());
  }
}

void NvrtcRunner::forget_plan(const std::string& key) {
  std::erase_if(plans_, [&key](const HeaderPlan& plan) { return plan.key == key; });
}

bool NvrtcRunner::has_any() const {
  return relies_on_store_ || std::any_of(kept_.begin(), kept_.end(), [](const Kept& entry) {
           return entry.header.file != nullptr;
         });
}

}  // namespace cukiln::detail
