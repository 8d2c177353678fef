#include "reload/live_request.hpp"

#include "compile/request/embedded_headers.hpp"
#include "compile/request/source_editor.hpp"
#include "image/input_kind.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {

LiveRequest::LiveRequest(const Recipe& recipe)
    : request_(recipe.request), directory_(recipe.directory) {
  for (auto* source : sources()) follow(*source);
}

void LiveRequest::follow(Source& source) {
  if (is_special_file(SourceEditor::file_of(source))) SourceEditor::forget_file(source);
  // The file of an embedded source is not there once the program has shipped.
  if (const auto& file = SourceEditor::file_of(source); !file.empty())
    files_.set_content(file, is_file(file) ? digest_of(source.content()) : "");
}

std::vector<Source*> LiveRequest::sources() {
  std::vector all{&request_.source};
  for (auto* list : {&request_.options.headers, &request_.options.link}) {
    for (auto& source : *list) all.push_back(&source);
  }
  return all;
}

void LiveRequest::refresh() {
  auto& headers = request_.options.headers;
  for (;;) {  // An edit may include one more carried header, whose file may have been edited too.
    read_files();
    const auto known = headers.size();
    adopt_carried_headers(request_.source, request_.options);
    if (headers.size() == known) return;
    for (auto i = known; i < headers.size(); ++i) follow(headers[i]);
  }
}

void LiveRequest::read_files() {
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
  if (request.source.path().empty() && kind_of(request.source) == InputKind::cuda) {
    options.include_dirs.insert(options.include_dirs.begin(),
                                joined_path(directory_, directory_of(request.source.name())));
  }
  return request;
}

}  // namespace cukiln::detail
