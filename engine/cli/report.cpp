#include "cli/report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace cukiln::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Diagnostic& diagnostic) {
  return {{"severity", diagnostic.severity == Severity::error ? "error" : "warning"},
          {"code", diagnostic.code},
          {"message", diagnostic.message},
          {"file", diagnostic.file},
          {"line", diagnostic.line},
          {"column", diagnostic.column},
          {"notes", diagnostic.notes},
          {"fix", diagnostic.fix}};
}

Json json_of(const Signature& signature) {
  auto parameters = Json::array();
  for (const auto& parameter : signature.parameters) parameters.push_back(parameter.type_name);
  return {{"name", signature.name}, {"symbol", signature.symbol}, {"parameters", parameters}};
}

Json json_of(const Array& array) {
  auto values = Json::array();
  for (std::size_t i = 0; i < array.size(); ++i) {
    const auto number = array.at(i);
    if (const auto* real = std::get_if<double>(&number); real != nullptr && !std::isfinite(*real)) {
      values.push_back(std::isnan(*real) ? "NaN" : *real > 0 ? "Infinity" : "-Infinity");
    } else {
      std::visit([&values](auto value) { values.push_back(value); }, number);
    }
  }
  return values;
}

Json json_of(const Candidate& candidate) {
  auto values = Json::object();
  for (const auto& [name, value] : candidate.defines) values[name] = value.text();
  return values;
}

void add_tuning(const Tuning& tuning, Json& json) {
  json["best"] = json_of(tuning.best);
  auto& ranking = json["ranking"] = Json::array();
  for (const auto& trial : tuning.ranking)
    ranking.push_back({{"values", json_of(trial.candidate)}, {"microseconds", trial.microseconds}});
  auto& rejected = json["rejected"] = Json::array();
  for (const auto& trial : tuning.rejected) {
    auto causes = Json::array();
    for (const auto& diagnostic : trial.diagnostics) causes.push_back(json_of(diagnostic));
    rejected.push_back({{"values", json_of(trial.candidate)}, {"diagnostics", causes}});
  }
  json["untried"] = tuning.untried;
  json["tuning_file"] = tuning.file;
  json["from_file"] = tuning.from_file;
}

void print_json(const Report& report, std::FILE* out) {
  Json json;
  json["diagnostics"] = Json::array();
  for (const auto& diagnostic : report.diagnostics)
    json["diagnostics"].push_back(json_of(diagnostic));
  for (const auto& fact : report.facts) json["machine"][fact.topic] = fact.text;
  if (report.device) {
    json["device"] = {{"name", report.device->name},
                      {"architecture", report.device->architecture},
                      {"emulated", report.device->emulated}};
  }
  if (report.compiled) {
    json["target"] = report.compiled->target;
    json["kernels"] = Json::array();
    for (const auto& kernel : report.compiled->kernels) json["kernels"].push_back(json_of(kernel));
    const auto use = report.compiled->cache;
    json["cache"] = use == CacheUse::hit ? "hit" : use == CacheUse::miss ? "miss" : "off";
  }
  if (report.cache) {
    json["directory"] = report.cache->info.directory;
    json["entries"] = report.cache->info.entries;
    json["bytes"] = report.cache->info.bytes;
    json["headers"] = report.cache->info.headers;
  }
  if (report.warmed) json["compiled"] = report.warmed->misses;
  if (report.misses) {
    json["misses"] = Json::array();
    for (const auto& [source, target, reason] : *report.misses)
      json["misses"].push_back({{"source", source}, {"target", target}, {"reason", reason}});
  }
  if (report.tuning) add_tuning(*report.tuning, json);
  if (report.buffers) {
    json["buffers"] = Json::object();
    for (const auto& [position, array] : *report.buffers)
      json["buffers"][std::to_string(position)] = json_of(array);
  }
  // File names and messages may hold bytes that are not UTF-8.
  fmt::print(out, "{}\n", json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_cache(const Report& report, std::FILE* out) {
  if (report.warmed)
    fmt::print(out, "compiled {}, and {} were there already\n", report.warmed->misses,
               report.warmed->disk_hits);
  if (report.cache) {
    const auto& [info, removed] = *report.cache;
    const auto headers =
        fmt::format(" and {} precompiled header{}", info.headers, info.headers == 1 ? "" : "s");
    fmt::print(out, "{}{} {}{} ({:.1f} MiB) {} {}\n", removed ? "removed " : "", info.entries,
               info.entries == 1 ? "entry" : "entries", info.headers == 0 ? "" : headers,
               static_cast<double>(info.bytes) / (1 << 20), removed ? "from" : "in",
               info.directory);
  }
  if (!report.misses) return;
  for (const auto& [source, target, reason] : *report.misses)
    fmt::print(out, "{} for {}: {}\n", source, target, reason);
  if (report.misses->empty())
    fmt::print(out,
               "the cache has no such entry; CUKILN_LOG=info says why a compile is not cached\n");
}

void print_buffer(std::size_t position, const Array& array, std::FILE* out) {
  std::size_t size = array.is_complex ? 2 : 1;
  for (const auto extent : array.shape) size *= extent;
  const auto* scalar = array.element.common_scalar();
  fmt::print(out, "{}: {}[{}]", position, scalar != nullptr ? scalar->name : array.element.name,
             scalar != nullptr ? size : size / array.element.fields.size());
  for (std::size_t i = 0; i < std::min(size, elements_shown); ++i)
    fmt::print(out, " {}", array.text_at(i));
  fmt::print(out, "{}\n", size > elements_shown ? " ... (--json or --save gives all)" : "");
}

void print_tuning(const Tuning& tuning, bool emulated, std::FILE* out) {
  const auto& ranking = tuning.ranking;
  fmt::print(out, "rank  microseconds  x best  values\n");
  for (std::size_t i = 0; i < ranking.size(); ++i) {
    fmt::print(out, "{:>4}  {:>12.2f}  {:>6.2f}  {}\n", i + 1, ranking[i].microseconds,
               ranking[i].microseconds / ranking[0].microseconds, to_text(ranking[i].candidate));
  }
  for (const auto& [candidate, time, causes] : tuning.rejected) {
    const auto& cause = causes.front();
    fmt::print(out, "rejected {}: {}[{}] {}\n", to_text(candidate),
               cause.line > 0 ? fmt::format("{}:{}: ", cause.file, cause.line) : "", cause.code,
               cause.message);
  }
  fmt::print(out, "best: {}{}\n", to_text(tuning.best),
             emulated ? " (on the emulator, whose times say nothing of a GPU)" : "");
  if (tuning.file.empty()) return;
  fmt::print(out, "{} {}{}\n", tuning.from_file ? "read from" : "stored in", tuning.file,
             tuning.from_file ? " (--retune tunes again)" : "");
}

}  // namespace

void print(const Report& report, std::FILE* out) {
  if (report.json) return print_json(report, out);
  for (const auto& fact : report.facts) fmt::print(out, "{:<15} {}\n", fact.topic, fact.text);
  print_cache(report, out);
  std::fflush(out);
  bool failed = false;
  for (const auto& diagnostic : report.diagnostics) {
    fmt::print(stderr, "{}", to_text(diagnostic, report.text));
    failed = failed || diagnostic.severity == Severity::error;
  }
  if (report.emitted) fmt::print(out, "{}", *report.emitted);
  if (report.tuning) {
    print_tuning(*report.tuning, report.device && report.device->emulated, out);
  } else if (report.buffers) {
    for (const auto& [position, array] : *report.buffers) print_buffer(position, array, out);
  } else if (report.compiled && !report.emitted && !failed) {
    const auto& [target, kernels, cache] = *report.compiled;
    fmt::print(out, "compiled for {}{}\n", target,
               kernels.empty() ? ": no kernels (--kernel instantiates a template)" : "");
    for (const auto& kernel : kernels) fmt::print(out, "  {}\n", declaration_of(kernel));
  }
}

std::string declaration_of(const Signature& signature) {
  std::string list;
  for (const auto& parameter : signature.parameters)
    list += (list.empty() ? "" : ", ") + parameter.type_name;
  return fmt::format("{}({})", signature.name, list);
}

}  // namespace cukiln::cli
