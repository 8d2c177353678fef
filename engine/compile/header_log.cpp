#include "compile/header_log.hpp"

#include <algorithm>
#include <map>

#include "compile/source/library_tables.hpp"
#include "compile/source/volatility.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t heavy_bytes = std::size_t{128} << 10;
constexpr std::size_t longest_listing = std::size_t{64} << 20;

/// The names under which `includer` can have asked for the file at `path`: the ends of the path
/// that it spells out or, if a macro made the name, all of them.
std::vector<std::string> names_for(const std::string& path, std::string_view includer) {
  std::vector<std::string> ends{path};
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1))
    ends.push_back(path.substr(slash + 1));
  auto spelt = ends;
  std::erase_if(spelt, [includer](const std::string& end) {
    return !contains(includer, '<' + end + '>') && !contains(includer, '"' + end + '"');
  });
  return spelt.empty() ? ends : spelt;
}

class ListingReader {
 public:
  ListingReader(const NvrtcInput& input, const std::vector<std::string>& toolkit_directories,
                Dependencies& dependencies)
      : toolkit_directories_(toolkit_directories),
        user_directories_(input.include_directories),
        dependencies_(dependencies) {
    for (const auto& text : input.texts) in_memory_.emplace(text.name, &text.text);
    for (const auto& directory : toolkit_directories) {
      if (holds_host_library(directory)) continue;
      toolkit_alone_.push_back(directory);
      std::erase(user_directories_, directory);
    }
    chain_.push_back(&visit(input.texts.front().name));
  }

  HeadersRead read(std::string_view listing) && {
    while (!listing.empty()) {
      const auto line = take_line(listing);
      const auto depth = std::min(line.find_first_not_of(' '), line.size());
      chain_.resize(std::min(chain_.size(), depth + 1));
      const auto& header = visit(std::string(line.substr(depth)));
      if (links_.emplace(chain_.back(), &header).second) note_rivals(*chain_.back(), header);
      chain_.push_back(&header);
    }
    result_.heavy = bytes_on_disk_ >= heavy_bytes;
    return std::move(result_);
  }

 private:
  enum class Home { memory, user, toolkit, nvrtc };

  struct Header {
    std::string path;
    Home home = Home::user;
    std::string text{};
  };

  static bool is_under(const std::vector<std::string>& directories, const std::string& path) {
    return std::any_of(directories.begin(), directories.end(), [&path](const auto& directory) {
      return joined_path("", path).starts_with(directory + "/");
    });
  }

  const Header& visit(const std::string& path) {
    const auto [entry, is_new] = headers_.try_emplace(path, Header{path});
    auto& header = entry->second;
    if (!is_new) return header;
    try {
      load(header);
      note_tests(header);
    } catch (const Error&) {
      dependencies_.forbid_reuse(path + " was included, and cannot be read now");
    }
    return header;
  }

  void load(Header& header) {
    const auto& path = header.path;
    if (const auto text = in_memory_.find(path); text != in_memory_.end()) {
      header = {path, Home::memory, *text->second};
      result_.in_memory.insert(path);
    } else if (path.starts_with("__nv_") && !is_file(path)) {
      header.home = Home::nvrtc;
    } else if (is_under(toolkit_directories_, path)) {
      header.home = Home::toolkit;
      // Where the toolkit shares /usr/include, its fingerprint does not stand for the rest.
      if (!is_under(toolkit_alone_, path)) dependencies_.note_stamp(path, stamp_of(path));
      if (!user_directories_.empty()) header.text = read_file(path);
      if (bytes_on_disk_ < heavy_bytes)
        bytes_on_disk_ += status_of(path).value_or(FileStatus{}).size;
    } else {
      header.text = dependencies_.read_file(dependencies_.locate(path));
      bytes_on_disk_ += header.text.size();
    }
  }

  /// Where a file of the user's could answer an #include in `includer`.
  std::vector<std::string> places_for(const Header& includer) const {
    auto places = user_directories_;
    if (includer.home != Home::toolkit) {
      const auto beside = directory_of(includer.path);
      places.push_back(beside.empty() ? "." : beside);
    }
    return places;
  }

  void note_tests(const Header& header) {
    const auto volatility = volatility_of(header.text);
    auto places = places_for(header);
    if (header.home != Home::toolkit) {
      places.insert(places.end(), toolkit_directories_.begin(), toolkit_directories_.end());
      if (!volatility.cause.empty())
        dependencies_.forbid_reuse(fmt::format("{} {}", header.path, volatility.cause));
    }
    for (const auto& name : volatility.tested_headers) {
      for (const auto& place : places) dependencies_.has_header(place, name);
    }
  }

  void note_rivals(const Header& includer, const Header& header) {
    if (header.home == Home::nvrtc) return;
    if (header.home ==
        Home::memory) {  // It may be made from a file of the user's, or yield to one.
      for (const auto& place : user_directories_) {
        if (!header.path.starts_with('/') && dependencies_.has_header(place, header.path))
          visit(place + "/" + header.path);
      }
      return;
    }
    // Other packages put their headers among the toolkit's.
    if (header.home == Home::toolkit && includer.home != Home::toolkit)
      dependencies_.note_stamp(header.path, stamp_of(header.path));
    const auto places = places_for(includer);
    if (places.empty()) return;
    for (const auto& name : names_for(header.path, includer.text)) {
      for (const auto& place : places) dependencies_.has_header(place, name);
    }
  }

  const std::vector<std::string>& toolkit_directories_;
  std::vector<std::string> toolkit_alone_;
  std::vector<std::string> user_directories_;
  Dependencies& dependencies_;
  std::map<std::string, const std::string*> in_memory_;
  std::map<std::string, Header> headers_;
  std::set<std::pair<const Header*, const Header*>> links_;
  std::vector<const Header*> chain_;  // From the source to the header that was listed last.
  std::size_t bytes_on_disk_ = 0;
  HeadersRead result_;
};

}  // namespace

HeadersRead note_headers(std::string_view listing, const NvrtcInput& input,
                         const std::vector<std::string>& toolkit_directories,
                         Dependencies& dependencies) {
  // NVRTC's own header is always read, so a listing that works is never empty.
  if (listing.empty()) dependencies.forbid_reuse("this NVRTC does not list the headers it reads");
  return ListingReader(input, toolkit_directories, dependencies).read(listing);
}

NvrtcOutput HeaderLog::run(const Toolkit& toolkit, NvrtcInput input, Dependencies& dependencies) {
  const bool lists =
      file_size_limit() >= longest_listing && listing_.clear() && is_file(listing_.path());
  if (lists) {  // These options are not documented.
    input.arguments.insert(input.arguments.end(),
                           {"-Xcudafe=-H", "-Xcudafe=--error_output=" + listing_.path()});
  }
  auto output = run_nvrtc(toolkit, input);
  if (lists && output.status == NvrtcApi::invalid_option) {
    input.arguments.resize(input.arguments.size() - 2);
    output = run_nvrtc(toolkit, input);
  }
  last_ = note_headers(listing_.read(0, listing_.size()), input, toolkit.headers().directories,
                       dependencies);
  return output;
}

}  // namespace cukiln::detail
