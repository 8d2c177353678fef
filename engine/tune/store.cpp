#include "tune/store.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "platform/update_file.hpp"

namespace cukiln::detail {
namespace {

using Json = nlohmann::json;

constexpr auto tuning_format = "cukiln tuning";
constexpr int tuning_version = 2;
constexpr int most_json_nesting = 32;
constexpr std::size_t most_trials_kept = 32;

std::string default_tuning_file() {
  if (auto named = environment("CUKILN_TUNING_FILE"); !named.empty()) return named;
  if (const auto base = environment("XDG_DATA_HOME"); base.starts_with('/'))
    return base + "/cukiln/tuning.json";
  if (const auto home = environment("HOME"); !home.empty())
    return home + "/.local/share/cukiln/tuning.json";
  fail(code::file_error, "there is nowhere to keep tuning results, as HOME is not set",
       "set CUKILN_TUNING_FILE, or TuneOptions::file");
}

/// Names and messages may hold bytes that are not UTF-8.
std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

[[noreturn]] void refuse_results(Place place, std::string_view cause) {
  fail(at(std::move(place), {.code = code::file_error,
                             .message = fmt::format("cannot read the tuning results: {}", cause),
                             .fix = "repair the file or move it away; it has not been changed"}));
}

Json read_results(const std::string& path, std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    refuse_results({path}, "the file is UTF-16, not UTF-8");
  if (trim(text).empty())
    return {{"format", tuning_format}, {"version", tuning_version}, {"results", Json::array()}};
  Json document;
  try {
    document = Json::parse(text, [&path](int depth, Json::parse_event_t, const Json&) {
      if (depth > most_json_nesting)
        refuse_results({path}, fmt::format("it nests deeper than {}", most_json_nesting));
      return true;
    });
  } catch (const Json::parse_error& error) {
    refuse_results(place_at(path, text, std::min(error.byte, text.size()) - 1), "it is not JSON");
  }
  if (!document.is_object() || document["format"] != tuning_format)
    refuse_results({path}, fmt::format("its \"format\" is not \"{}\"", tuning_format));
  // Version 1 lacks "verified" and "all_headers", so its winners count as never verified.
  if (document["version"] != tuning_version && document["version"] != 1) {
    fail({.code = code::file_error,
          .message =
              fmt::format("the tuning results are of version {}, and this cukiln reads up to {}",
                          json_text(document["version"]), tuning_version),
          .file = path,
          .fix = "use a newer cukiln, or another file"});
  }
  if (!document["results"].is_array()) refuse_results({path}, "its \"results\" are not a list");
  return document;
}

Json device_record(const DeviceInfo& device) {
  return {{"name", device.name},
          {"architecture", device.architecture},
          {"multiprocessors", device.multiprocessors},
          {"emulated", device.emulated}};
}

Json values_record(const Candidate& candidate) {
  auto values = Json::object();
  for (const auto& [name, value] : candidate.defines) values[name] = value.text();
  return values;
}

Json trials_record(const std::vector<Trial>& trials) {
  auto list = Json::array();
  for (std::size_t i = 0; i < std::min(trials.size(), most_trials_kept); ++i) {
    const auto& [candidate, microseconds, diagnostics] = trials[i];
    auto& record = list.emplace_back(Json{{"values", values_record(candidate)}});
    if (diagnostics.empty()) {
      record["microseconds"] = std::round(microseconds * 1000) / 1000;
    } else {
      record["code"] = diagnostics[0].code;
      record["message"] = diagnostics[0].message;
      record["fix"] = diagnostics[0].fix;
    }
  }
  return list;
}

/// Leaves out those whose values are no candidate's.
std::vector<Trial> trials_in(const Json& list,
                             const std::map<std::string, const Candidate*>& known) {
  std::vector<Trial> trials;
  for (const auto& record : list.get_ref<const Json::array_t&>()) {
    const auto candidate = known.find(json_text(record.at("values")));
    if (candidate == known.end()) continue;
    auto& trial = trials.emplace_back(Trial{*candidate->second, record.value("microseconds", 0.0)});
    if (!record.contains("code")) continue;
    trial.diagnostics.push_back(
        {.code = record.at("code"), .message = record.at("message"), .fix = record.at("fix")});
  }
  return trials;
}

Json::iterator find_result(Json& results, const TuningKey& key) {
  const auto device = device_record(key.device);
  return std::find_if(results.begin(), results.end(), [&](const Json& result) {
    return result.at("digest") == key.digest && result.at("device") == device;
  });
}

template <class Work>
auto blaming_file(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    refuse_results({path}, what.substr(what.find("] ") + 2));
  }
}

}  // namespace

TuningStore::TuningStore(const std::string& path)
    : path_(absolute_path(path.empty() ? default_tuning_file() : path)) {}

std::optional<StoredTuning> TuningStore::find(const TuningKey& key,
                                              const std::vector<Candidate>& candidates) const {
  if (!status_of(path_)) return std::nullopt;
  return blaming_file(path_, [&]() -> std::optional<StoredTuning> {
    auto document = read_results(path_, read_file(path_));
    const auto result = find_result(document["results"], key);
    if (result == document["results"].end()) return std::nullopt;
    std::map<std::string, const Candidate*> known;
    for (const auto& candidate : candidates)
      known.emplace(json_text(values_record(candidate)), &candidate);
    // Field by field: GCC 12 destroys a nested aggregate twice if a later initializer throws.
    StoredTuning found;
    found.tuning.ranking = trials_in(result->at("ranking"), known);
    found.tuning.rejected = trials_in(result->at("rejected"), known);
    found.tuning.untried = result->at("untried");
    found.headers = result->at("headers");
    found.verified = result->value("verified", std::vector<std::string>());
    for (const auto& header : result->value("all_headers", Json::array())) {
      HeaderRecord record;
      record.root = header.at("root");
      record.name = header.at("name");
      record.digest = header.at("digest");
      found.all_headers.insert(std::move(record));
    }
    if (found.tuning.ranking.empty()) return std::nullopt;
    return found;
  });
}

void TuningStore::store(const TuningKey& key, const StoredTuning& result) const {
  auto headers = Json::array();
  for (const auto& [root, name, digest] : result.all_headers)
    headers.push_back({{"root", root}, {"name", name}, {"digest", digest}});
  const Json record{{"device", device_record(key.device)},
                    {"kernel", key.kernel},
                    {"problem", key.problem},
                    {"digest", key.digest},
                    {"headers", result.headers},
                    {"all_headers", headers},
                    {"verified", result.verified},
                    {"ranking", trials_record(result.tuning.ranking)},
                    {"rejected", trials_record(result.tuning.rejected)},
                    {"untried", result.tuning.untried}};
  update_file(path_, [&](const std::string& text) {
    return blaming_file(path_, [&] {
      auto document = read_results(path_, text);
      document["version"] = tuning_version;
      auto& results = document["results"];
      const auto earlier = find_result(results, key);
      (earlier != results.end() ? *earlier : results.emplace_back()) = record;
      return json_text(document, 1) + "\n";
    });
  });
}

}  // namespace cukiln::detail
