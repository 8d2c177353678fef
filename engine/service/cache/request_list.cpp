#include "service/cache/request_list.hpp"

#include <fcntl.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>

#include "compile/request/source_editor.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/file_lock.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace request_list {
namespace {

using Json = nlohmann::json;

constexpr int version = 1;

/// A string, or else its bytes as numbers.
Json write(const std::string& text) try {
  Json json = text;
  static_cast<void>(json.dump());
  return json;
} catch (const Json::type_error&) {
  return std::vector<unsigned char>(text.begin(), text.end());
}

Json write(const Define& define) {
  return Json::array({write(define.name), write(define.value.text())});
}

Json write(const Source& source);

template <class T>
Json write(const std::vector<T>& items) {
  auto list = Json::array();
  for (const auto& item : items) list.push_back(write(item));
  return list;
}

Json write(const Source& source) {
  const auto defaults = SourceEditor::defaults_of(source);
  return {{"name", write(source.name())},
          {"path", write(source.path())},
          {"content", write(source.content())},
          {"defines", write(defaults.defines)},
          {"nvrtc_options", write(defaults.nvrtc_options)}};
}

std::string line_for(const BuildRequest& request, const FoundHeaders& headers) {
  const auto& [source, options, destination] = request;
  auto found = options.find_header ? Json::array() : Json();
  for (const auto& [name, text] : headers) {
    if (text) found.push_back(Json::array({write(name), write(*text)}));
  }
  const auto* kind = destination.named ? "named" : destination.emulated ? "emulator" : "gpu";
  return Json{{"version", version},
              {"for", kind},
              {"target", destination.named ? to_string(*destination.named)
                                           : to_string(destination.architecture)},
              {"device", destination.facts},
              {"source", write(source)},
              {"kernels", write(options.kernels)},
              {"defines", write(options.defines)},
              {"headers", write(options.headers)},
              {"include_dirs", write(options.include_dirs)},
              {"found_headers", found},
              {"link", write(options.link)},
              {"lto", options.lto},
              {"fast_math", options.fast_math},
              {"checked", options.checked},
              {"nvrtc_options", write(options.nvrtc_options)},
              {"linker_options", write(options.linker_options)}}
      .dump();
}

std::string read_text(const Json& json) {
  if (!json.is_array()) return json.get<std::string>();
  const auto bytes = json.get<std::vector<unsigned char>>();
  return {bytes.begin(), bytes.end()};
}

template <class Read>
auto read_all(const Json& list, Read read) {
  std::vector<decltype(read(list))> items;
  for (const auto& item : list.get_ref<const Json::array_t&>()) items.push_back(read(item));
  return items;
}

Define read_define(const Json& pair) {
  return {read_text(pair.at(0)), read_text(pair.at(1))};
}

Source read_source(const Json& json) {
  Source source(read_text(json.at("name")), read_text(json.at("content")));
  SourceEditor::set_path(source, read_text(json.at("path")));
  auto defines = read_all(json.at("defines"), read_text);
  auto options = read_all(json.at("nvrtc_options"), read_text);
  return defines.empty() && options.empty()
             ? source
             : source.with_defaults(std::move(defines), std::move(options));
}

FindHeader read_found_headers(const Json& list) {
  if (list.is_null()) return nullptr;
  FoundHeaders found;
  for (const auto& [name, text] : read_all(list, read_define)) found.emplace(name, text.text());
  return [found](std::string_view name) {
    const auto known = found.find(name);
    return known != found.end() ? known->second : std::nullopt;
  };
}

BuildRequest read_request(std::string_view line) {
  const auto json = Json::parse(line);
  if (json.at("version") != version)
    throw std::runtime_error("it is from a later release of cukiln");
  const auto kind = json.at("for").get<std::string>();
  if (!is_listed(kind, "named emulator gpu"))
    throw std::runtime_error("'for' has an unknown value");
  const auto target = parse_target(json.at("target").get<std::string>());
  Destination destination{target.architecture, target};
  if (kind != "named") {
    destination = {.architecture = target.architecture, .emulated = kind == "emulator"};
    for (const auto& [macro, unused] : facts_of({}))
      destination.facts[macro] = json.at("device").at(macro).get<std::string>();
  }
  return {read_source(json.at("source")),
          {.kernels = read_all(json.at("kernels"), read_text),
           .defines = read_all(json.at("defines"), read_define),
           .headers = read_all(json.at("headers"), read_source),
           .include_dirs = read_all(json.at("include_dirs"), read_text),
           .find_header = read_found_headers(json.at("found_headers")),
           .link = read_all(json.at("link"), read_source),
           .lto = json.at("lto").get<bool>(),
           .fast_math = json.at("fast_math").get<bool>(),
           .checked = json.at("checked").get<bool>(),
           .nvrtc_options = read_all(json.at("nvrtc_options"), read_text),
           .linker_options = read_all(json.at("linker_options"), read_text)},
          std::move(destination)};
}

}  // namespace
}  // namespace request_list

void RequestRecorder::add(const BuildRequest& request, const FoundHeaders& headers) {
  const auto line = request_list::line_for(request, headers);
  const auto digest = digest_of(line);
  const std::lock_guard guard(mutex_);
  if (known_.contains(digest)) return;

  const auto refuse = [this](std::string_view cause) {
    fail({.code = code::file_error,
          .message = fmt::format("cannot record the request: {}", cause),
          .file = path_,
          .fix = "check the path in CacheOptions::record or CUKILN_CACHE_RECORD"});
  };
  const auto open_it = [&] {
    Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!file) refuse(std::generic_category().message(errno));
    return file;
  };
  const FileLock lock(open_it, 0, FileLock::for_at_most(std::chrono::seconds(30)));
  if (lock.waited() && !lock.is_held()) refuse("another program keeps the list locked");
  const auto& file = lock.file();
  const auto size = file.size();
  if (size + line.size() >= std::min(max_input_bytes, file_size_limit()))
    refuse("the list is full");
  const auto news = file.read(bytes_read_, size - std::min(size, bytes_read_));
  bytes_read_ = size;
  for (std::string_view rest = news; !rest.empty();)
    known_.insert(digest_of(trim(take_line(rest))));
  if (known_.contains(digest)) return;
  const bool is_cut = size > 0 && file.read(size - 1, 1) != "\n";
  if (!file.write((is_cut ? "\n" : "") + line + '\n'))
    refuse(std::generic_category().message(errno));
  known_.insert(digest);
}

std::vector<BuildRequest> read_request_list(const std::string& path) {
  const auto text = read_file(path);
  std::vector<BuildRequest> requests;
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto line = trim(take_line(rest));
    ++number;
    try {
      if (!line.empty()) requests.push_back(request_list::read_request(line));
    } catch (const std::exception& error) {
      fail({.code = code::file_error,
            .message = "this line is no recorded request",
            .file = path,
            .line = number,
            .notes = {std::string(trim(std::string_view(error.what()).substr(0, 300)))},
            .fix = "remove the line, or record the list again with CUKILN_CACHE_RECORD"});
    }
  }
  return requests;
}

}  // namespace cukiln::detail
