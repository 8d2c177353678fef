#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "diagnostics/text.hpp"
#include "support/support.hpp"

namespace {

/// The folders of engine/, in the order of the table in docs/architecture.md.
std::vector<std::string> layers_in_manual() {
  std::vector<std::string> layers;
  const auto page = test::read(test::source_path("docs/architecture.md"));
  for (auto rest = cukiln::detail::between(page, "## Layout", "\n## "); !rest.empty();) {
    const auto line = cukiln::detail::take_line(rest);
    if (line.starts_with("| `")) layers.emplace_back(cukiln::detail::between(line, "`", "`"));
  }
  return layers;
}

/// By the path within engine/.
const std::map<std::string, std::string>& engine_files() {
  static const auto files = [] {
    std::map<std::string, std::string> texts;
    const auto root = test::source_path("engine/");
    for (const auto& path : test::files_under(test::source_path("engine"))) {
      if (path.ends_with("pp")) texts.emplace(path.substr(root.size()), test::read(path));
    }
    return texts;
  }();
  return files;
}

std::vector<std::string> engine_includes_of(const std::string& file) {
  std::vector<std::string> headers;
  for (std::string_view rest = engine_files().at(file); !rest.empty();) {
    const auto line = cukiln::detail::take_line(rest);
    const std::string header(cukiln::detail::between(line, "#include \"", "\""));
    if (engine_files().contains(header)) headers.push_back(header);
  }
  return headers;
}

void add_reached_headers(const std::string& file, std::set<std::string>& reached) {
  for (const auto& header : engine_includes_of(file)) {
    if (reached.insert(header).second) add_reached_headers(header, reached);
  }
}

}  // namespace

TEST_CASE("each file is in a folder of the manual's table, and includes only those above it") {
  const auto layers = layers_in_manual();
  const auto place_of = [&layers](const std::string& file) {
    return std::find_if(layers.begin(), layers.end(),
                        [&file](const std::string& layer) { return file.starts_with(layer); });
  };
  for (const auto& entry : engine_files()) {
    const auto& file = entry.first;
    INFO(file);
    REQUIRE((place_of(file) != layers.end()));
    for (const auto& header : engine_includes_of(file))
      CHECK_MESSAGE((place_of(header) <= place_of(file)), header);
  }
}

TEST_CASE("the devices know nothing of sources, and the outer parts use the public API") {
  for (const auto& entry : engine_files()) {
    const auto& file = entry.first;
    const auto folder = file.substr(0, file.find('/'));
    std::set<std::string> reached;
    add_reached_headers(file, reached);
    for (const auto& header : reached) {
      INFO(file, " reaches ", header);
      if (folder == "device" || folder == "emulator") {
        for (const auto* barred : {"compile/scan/", "compile/adapt/", "compile/build/", "service/"})
          CHECK(!header.starts_with(barred));
      }
      if (cukiln::detail::is_listed(folder, "kernels capi cli") && !header.starts_with(folder)) {
        CHECK(cukiln::detail::is_listed(
            header,
            "compile/request/parse_define.hpp diagnostics/codes.hpp diagnostics/refusal.hpp "
            "platform/replace_file.hpp types/narrow_float.hpp"));
      }
    }
  }
}

TEST_CASE("only compile/messages/ knows the tools' wording, and only tools/ calls NVRTC") {
  const std::regex reads_wording(
      R"re((error|message|note)\.text(\.(starts_with|ends_with)\(| [!=]= )"|)re"
      R"((contains|between)\((\w+\.)?((error|message|note)\.text|log(\(\))?), ")");
  for (const auto& entry : engine_files()) {
    const auto& file = entry.first;
    INFO(file);
    CHECK((file.starts_with("compile/tools/") || !test::has(entry.second, "run_nvrtc(")));
    if (file.starts_with("compile/messages/")) continue;
    for (std::string_view rest = entry.second; !rest.empty();) {
      const std::string line(cukiln::detail::take_line(rest));
      if (test::has(line, "text") || test::has(line, "log"))
        CHECK_MESSAGE(!std::regex_search(line, reads_wording), line);
    }
  }
}
