#include "compile/tools/header_listing.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compile/request/raw_options.hpp"
#include "compile/scan/volatility.hpp"
#include "diagnostics/text.hpp"
#include "image/archive.hpp"
#include "image/source_map.hpp"
#include "platform/files.hpp"
#include "toolkit/search.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t heavy_bytes = std::size_t{128} << 10;
constexpr std::size_t longest_listing = std::size_t{64} << 20;

/// The status, the log, the PTX, the symbols and the listing.
using EarlyResult =
    std::tuple<int, std::string, std::string, std::map<std::string, std::string>, std::string>;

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
      if (!holds_host_library(directory)) std::erase(user_directories_, directory);
    }
    for (const auto& macro : values_of(input.arguments, {"--define-macro", "-D"})) {
      auto text = "#define " + macro;
      if (const auto equals = text.find('='); equals != std::string::npos) text[equals] = ' ';
      note_tests({"the option -D" + macro, Home::memory, text});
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
    // A test may be in a macro, and then looks beside whichever file uses that.
    for (const auto& name : tested_by_user_) {
      for (const auto& [path, header] : headers_) {
        if (header.home == Home::user || header.home == Home::memory)
          dependencies_.has_header(places_for(header).back(), name);
      }
    }
    result_.heavy = bytes_read_ >= heavy_bytes;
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
      if (!path.starts_with(library_prefix)) bytes_read_ += header.text.size();
    } else if (path.starts_with("__nv_") && !is_file(path)) {
      header.home = Home::nvrtc;
      result_.has_built_in |= contains(path, "builtin");
    } else if (is_under(toolkit_directories_, path)) {
      header.home = Home::toolkit;
      header.text = dependencies_.read_installed(path);
      bytes_read_ += header.text.size();
    } else {
      header.text = dependencies_.read_file(dependencies_.locate(path));
      bytes_read_ += header.text.size();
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
    result_.names_source |= contains(header.text, "__BASE_FILE__");
    const auto volatility = volatility_of(header.text);
    // NVIDIA's own headers pass names to __has_include through macros, for packages of the host.
    if (!volatility.cause.empty() && (header.home != Home::toolkit || volatility.reads_clock))
      dependencies_.forbid_reuse(fmt::format("{} {}", header.path, volatility.cause));
    for (const auto& name : volatility.tested_headers) {
      for (const auto* places : {&std::as_const(user_directories_), &toolkit_directories_}) {
        for (const auto& place : *places) dependencies_.has_header(place, name);
      }
      if (header.home != Home::toolkit) tested_by_user_.insert(name);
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
    if (header.home == Home::toolkit) note_rivals_in_toolkit(header.path);
    const auto places = places_for(includer);
    if (places.empty()) return;
    for (const auto& name : names_for(header.path, includer.text)) {
      for (const auto& place : places) dependencies_.has_header(place, name);
    }
  }

  /// Other packages put their headers among the toolkit's, and so may one in an earlier directory.
  void note_rivals_in_toolkit(const std::string& path) {
    const auto& all = toolkit_directories_;
    const auto own = std::find_if(all.rbegin(), all.rend(), [&path](const std::string& directory) {
      return path.starts_with(directory + "/");
    });
    for (auto earlier = own; earlier != all.rend(); ++earlier) {
      if (earlier != own) dependencies_.has_header(*earlier, path.substr(own->size() + 1));
    }
  }

  const std::vector<std::string>& toolkit_directories_;
  std::set<std::string> tested_by_user_;
  std::vector<std::string> user_directories_;
  Dependencies& dependencies_;
  std::map<std::string, const std::string*> in_memory_;
  std::map<std::string, Header> headers_;
  std::set<std::pair<const Header*, const Header*>> links_;
  std::vector<const Header*> chain_;  // From the source to the header that was listed last.
  std::size_t bytes_read_ = 0;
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

std::pair<NvrtcOutput, std::string> HeaderListing::run_and_list(const Toolkit& toolkit,
                                                                NvrtcInput input) const {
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
  return {std::move(output), listing_.read(0, listing_.size())};
}

NvrtcOutput HeaderListing::run(const Toolkit& toolkit, const NvrtcInput& input,
                               Dependencies& dependencies) {
  auto early = early_result_for(input);
  auto [output, listing] = early ? std::move(*early) : run_and_list(toolkit, input);
  last_ = note_headers(listing, input, toolkit.headers().directories, dependencies);
  return std::move(output);
}

NvrtcOutput HeaderListing::preprocess(const Toolkit& toolkit, NvrtcInput input,
                                      Dependencies& dependencies) {
  const auto text = Descriptor::memory_file();
  if (file_size_limit() < longest_listing || !is_file(text.path())) {
    fail(code::resource_limit,
         "this source must be preprocessed, which needs /proc and a file of up to 64 MiB in memory",
         "mount /proc, and raise the limit on the size of files (ulimit -f)");
  }
  input.name_expressions.clear();
  // These options are not documented. NVRTC reports a failure, as it gets no code.
  input.arguments.insert(input.arguments.end(), {"-Xcudafe=-E", "-Xcudafe=-o" + text.path()});
  auto output = run(toolkit, input, dependencies);
  output.ptx = text.read(0, text.size());
  return output;
}

void HeaderListing::run_early(const Toolkit& toolkit, NvrtcInput input) {
  early_input_ = std::move(input);
  early_run_.emplace([&] {
    const auto [output, listing] = HeaderListing().run_and_list(toolkit, early_input_);
    ArchiveWriter writer;
    writer.put(EarlyResult{output.status, output.log, output.ptx, output.symbols, listing});
    return writer.bytes;
  });
}

std::optional<std::pair<NvrtcOutput, std::string>> HeaderListing::early_result_for(
    const NvrtcInput& input) {
  const auto bytes = early_run_ && input == early_input_ ? early_run_->finish() : std::nullopt;
  if (!bytes) return std::nullopt;
  auto [status, log, ptx, symbols, listing] = ArchiveReader(*bytes).get<EarlyResult>();
  return std::pair(NvrtcOutput{.status = status, .log = log, .ptx = ptx, .symbols = symbols},
                   listing);
}

}  // namespace cukiln::detail
