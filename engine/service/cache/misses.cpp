#include "service/cache/misses.hpp"

#include <algorithm>

#include "compile/request/source_defaults.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "service/build_id.hpp"
#include "service/cache/disk_cache.hpp"

namespace cukiln::detail {
namespace {

constexpr auto target_part = "the target";

/// A part with this mark is a digest, which says nothing to a reader.
std::string opaque(std::string_view bytes) {
  return '#' + digest_of(bytes);
}

std::string opaque(const std::vector<Source>& sources) {
  std::string all;
  for (const auto& source : sources)
    all += digest_of(source.name()) + digest_of(source.path()) + digest_of(source.content());
  return opaque(all);
}

struct KnownEntry {
  std::string folder;
  std::string name;
  RequestSummary summary;
};

using Phrases = std::vector<std::string>;

Phrases differences_in_key(const RequestSummary& before, const RequestSummary& after) {
  Phrases found;
  for (const auto& [part, now] : after.parts) {
    const auto earlier = before.parts.find(part);
    const auto then = earlier != before.parts.end() ? earlier->second : "";
    if (then == now) continue;
    found.push_back(now.starts_with('#')
                        ? "another " + part
                        : fmt::format("{} was '{}', and is '{}'", part, then, now));
  }
  return found;
}

std::string phrase_for(Dependencies::Look look, const std::string& subject, const std::string& then,
                       const std::string& now) {
  using enum Dependencies::Look;
  if (look == device) return fmt::format("{} was {}, and is {}", subject, then, now);
  if (look == callback) return fmt::format("find_header gives another '{}'", subject);
  if (look == location) return fmt::format("{} leads to {}", subject, now);
  return fmt::format("{} {}", subject,
                     then.empty()  ? "is new"
                     : now.empty() ? "is gone"
                                   : "has changed");
}

Phrases differences_in_dependencies(const BuildResult& before, const BuildResult& after) {
  Phrases found;
  const auto& answers = after.dependencies.answers();
  for (const auto& [question, then] : before.dependencies.answers()) {
    const auto now = answers.find(question);
    // An installed header counts by its digest, which comes first.
    const auto size =
        question.first == Dependencies::Look::installed ? digest_size : std::string::npos;
    if (now != answers.end() && now->second.substr(0, size) != then.substr(0, size))
      found.push_back(phrase_for(question.first, question.second, then, now->second));
  }
  if (before.depends_on_settings && before.summary.settings != after.summary.settings) {
    found.emplace_back(
        "the driver or the search for toolkits differs, and the toolkit is incomplete or does not "
        "know the GPU");
  }
  return found;
}

class MissReader {
 public:
  explicit MissReader(CachePlaces places) : places_(std::move(places)) {
    for (const auto& folder : places_.searched()) {
      for (const auto& file : CachePlaces::files_in(places_.open(folder))) {
        if (!CachePlaces::is_whole(file, EntryKind::image)) continue;
        KnownEntry entry{folder, file.name, {}};
        entry.summary = read(entry).summary;
        if (entry.summary.parts.empty()) {
          has_unreadable_ = true;
        } else {
          entries_.push_back(std::move(entry));
        }
      }
    }
    std::sort(entries_.begin(), entries_.end(), [](const KnownEntry& a, const KnownEntry& b) {
      return a.summary.nanoseconds > b.summary.nanoseconds;
    });
  }

  std::vector<CacheMiss> latest(const std::string& source) const {
    std::vector<CacheMiss> misses;
    for (auto entry = entries_.begin(); entry != entries_.end() && misses.size() < 20; ++entry) {
      const auto& summary = entry->summary;
      if (entry->folder == places_.own && summary.source.ends_with(source))
        misses.push_back({summary.source, summary.parts.at(target_part), reason_for(entry)});
    }
    return misses;
  }

 private:
  BuildResult read(const KnownEntry& entry) const {
    return DiskCache::decode_entry(entry.name.substr(0, digest_size),
                                   places_.open(entry.folder).read(entry.name).value_or(""))
        .value_or(BuildResult{});
  }

  std::string reason_for(std::vector<KnownEntry>::const_iterator missed) const {
    const KnownEntry* nearest = nullptr;
    Phrases fewest;
    for (auto earlier = missed + 1; earlier != entries_.end(); ++earlier) {
      if (earlier->summary.source != missed->summary.source) continue;
      auto found = differences_in_key(earlier->summary, missed->summary);
      if (nearest != nullptr && found.size() >= fewest.size()) continue;
      nearest = &*earlier;
      fewest = std::move(found);
    }
    if (nearest == nullptr) {
      return has_unreadable_
                 ? "no entry had this source, but some are damaged or from another build of cukiln"
                 : "no entry had this source: it is new, or its entry was removed";
    }
    if (fewest.empty()) fewest = differences_in_dependencies(read(*nearest), read(*missed));
    if (fewest.empty()) fewest = {"a like entry was not searched, or was not there yet"};
    constexpr std::size_t most = 5;
    if (fewest.size() > most + 1) {
      fewest[most] = fmt::format("and {} more", fewest.size() - most);
      fewest.resize(most + 1);
    }
    return join(fewest, "; ") +
           (nearest->folder == places_.own ? "" : fmt::format(" (against {})", nearest->folder));
  }

  CachePlaces places_;
  std::vector<KnownEntry> entries_;  // The latest comes first.
  bool has_unreadable_ = false;
};

}  // namespace

RequestSummary summary_of(const BuildRequest& request, const std::string& nvrtc,
                          std::string settings) {
  const auto& [source, given, destination] = request;
  const auto options = with_defaults_of(source, given, {});
  Phrases defines;
  for (const auto& define : options.defines)
    defines.push_back(define.name + "=" + define.value.text());
  auto words = options.nvrtc_options;
  words.insert(words.end(), options.linker_options.begin(), options.linker_options.end());
  for (const auto& [is_on, word] : {std::pair{options.lto, "lto"},
                                    {options.fast_math, "fast_math"},
                                    {options.checked, "checked"},
                                    {options.find_header != nullptr, "find_header"}}) {
    if (is_on) words.emplace_back(word);
  }
  const auto target = destination.named ? to_string(*destination.named)
                                        : fmt::format("{} {}", to_string(destination.architecture),
                                                      destination.emulated ? "emulator" : "GPU");
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return {source.name(),
          {{"build of cukiln", opaque(build_id())},
           {"text of the source", opaque(source.content())},
           {"set of headers in memory", opaque(options.headers)},
           {"set of linked units", opaque(options.link)},
           {"NVRTC", nvrtc},
           {target_part, target},
           {"the source's file", source.path()},
           {"the list of kernels", join(options.kernels)},
           {"the list of defines", join(defines)},
           {"the include path", join(options.include_dirs)},
           {"the list of options", join(words, " ")}},
          std::move(settings),
          now.count()};
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

std::vector<CacheMiss> cache_misses(const CacheOptions& options, const std::string& source) {
  auto places = detail::CachePlaces::of(detail::resolved(options));
  places.inspect(detail::CachePlaces::Purpose::read);
  return detail::MissReader(std::move(places)).latest(source);
}

}  // namespace cukiln::inline CUKILN_RELEASE
