// The CHECK of cukiln_embed_sources: compiles the embedded files as the host program will. Each of
// its arguments is KEYWORD=VALUE.
#include <cukiln/compiler.hpp>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace {

class Check {
 public:
  Check(int count, char** words) {
    for (int i = 1; i < count; ++i) {
      const std::string word = words[i];
      const auto equals = word.find('=');
      values_[word.substr(0, equals)].push_back(word.substr(equals + 1));
    }
  }

  bool run() {
    std::vector<cukiln::Source> files;
    for (const auto& path : values_["FILE"]) {
      const auto& name = values_["NAME"].at(files.size());
      paths_[name] = path;
      files.emplace_back(name, cukiln::Source::file(path).content());
    }
    std::vector<cukiln::Source> units;
    for (const auto& file : files) {
      if (file.name().ends_with(".cu") || file.name().ends_with(".ptx"))
        units.push_back(
            file.with_headers(files).with_defaults(values_["DEFINES"], values_["NVRTC_OPTIONS"]));
    }
    if (units.empty()) return refuse("CHECK has no .cu or .ptx file to compile");
    for (const auto& entry : values_["KERNELS"]) {
      const auto is_its_file = [&entry](const auto& unit) { return is_for(entry, unit); };
      if (units.size() > 1 && std::none_of(units.begin(), units.end(), is_its_file))
        return refuse("KERNELS must name the file too, as in " + units[0].name() + "=" + entry);
    }
    return compile(units);
  }

 private:
  static bool is_for(const std::string& entry, const cukiln::Source& unit) {
    return entry.starts_with(unit.name() + "=");
  }

  static bool refuse(const std::string& problem) {
    std::fprintf(stderr, "cukiln_embed_sources: error: %s\n", problem.c_str());
    return false;
  }

  cukiln::Options options_for(const cukiln::Source& unit, bool is_alone) {
    cukiln::Options options;
    for (const auto& entry : values_["KERNELS"]) {
      if (is_for(entry, unit)) {
        options.kernels.push_back(entry.substr(unit.name().size() + 1));
      } else if (is_alone) {
        options.kernels.push_back(entry);
      }
    }
    if (unit.name().ends_with(".cu")) options.include_dirs = values_["INCLUDE_DIRS"];
    return options;
  }

  bool compile(const std::vector<cukiln::Source>& units) {
    const cukiln::Compiler compiler;
    std::vector<cukiln::Future<cukiln::Image>> images;
    for (const auto& target : values_["CHECK"]) {
      for (const auto& unit : units)
        images.push_back(
            compiler.compile_async(unit, target, options_for(unit, units.size() == 1)));
    }
    bool passed = true;
    for (const auto& image : images) {
      try {
        passed = show(image.get().warnings()) && passed;
      } catch (const cukiln::Error& error) {
        passed = show(error.diagnostics()) && passed;
      }
    }
    return passed;
  }

  /// Returns whether the build may go on.
  bool show(std::vector<cukiln::Diagnostic> diagnostics) {
    bool passed = true;
    for (auto& diagnostic : diagnostics) {
      if (diagnostic.code == "unresolved-symbol") {  // What the program links is not known here.
        diagnostic.severity = cukiln::Severity::warning;
      }
      passed = passed && diagnostic.severity != cukiln::Severity::error;
      if (const auto path = paths_.find(diagnostic.file); path != paths_.end())
        diagnostic.file = path->second;
      if (const auto [text, is_new] = said_.insert(cukiln::to_text(diagnostic)); is_new)
        std::fputs(text->c_str(), stderr);
    }
    return passed;
  }

  std::map<std::string, std::vector<std::string>> values_;
  std::map<std::string, std::string> paths_;  // By name.
  std::set<std::string> said_;
};

}  // namespace

int main(int count, char** words) try {
  return Check(count, words).run() ? 0 : 1;
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
