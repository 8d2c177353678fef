#include "reload/live_request.hpp"

#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {

/// The private parts of a Source that a reload needs.
struct SourceEditor {
  static const std::string& file_of(const Source& source) { return source.origin_; }
  static void set_text(Source& source, std::string text) {
    source.content_ = std::make_shared<const std::string>(std::move(text));
  }
  static void forget_file(Source& source) { source.origin_.clear(); }
};

LiveRequest::LiveRequest(const Recipe& recipe)
    : request_(recipe.request), directory_(recipe.directory) {
  for (auto* source : sources()) {
    if (is_special_file(SourceEditor::file_of(*source))) SourceEditor::forget_file(*source);
    // The file of an embedded source is not there once the program has shipped.
    if (const auto& file = SourceEditor::file_of(*source); !file.empty())
      files_.set_content(file, is_file(file) ? digest_of(source->content()) : "");
  }
}

std::vector<Source*> LiveRequest::sources() {
  std::vector all{&request_.source};
  for (auto* list : {&request_.options.headers, &request_.options.link}) {
    for (auto& source : *list) all.push_back(&source);
  }
  return all;
}

void LiveRequest::refresh() {
  const auto before = files_;
  std::optional<Error> loss;
  for (auto* source : sources()) {
    const auto& file = SourceEditor::file_of(*source);
    if (file.empty()) continue;
    try {
      if (is_special_file(file)) {
        fail({.code = code::file_error,
              .message = "this is no longer a regular file",
              .file = file,
              .fix = "put the source back"});
      }
      auto text = read_file(file);
      files_.set_content(file, digest_of(text));
      if (files_.content_of(file) != before.content_of(file))
        SourceEditor::set_text(*source, std::move(text));
    } catch (const Error& error) {
      files_.set_content(file, "");
      if (!before.content_of(file).empty()) loss = error;
    }
  }
  if (loss) throw Error(*loss);
}

void LiveRequest::replace_text(std::string text) {
  SourceEditor::set_text(request_.source, std::move(text));
}

BuildRequest LiveRequest::request() const {
  auto request = request_;
  if (current_directory() == directory_) return request;
  auto& options = request.options;
  for (auto& path : options.include_dirs) path = joined_path(directory_, path);
  if (!options.dump_dir.empty()) options.dump_dir = joined_path(directory_, options.dump_dir);
  if (request.source.path().empty()) {
    options.include_dirs.insert(options.include_dirs.begin(),
                                joined_path(directory_, directory_of(request.source.name())));
  }
  return request;
}

}  // namespace cukiln::detail
