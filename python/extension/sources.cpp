// Source and Job.
#include "options.hpp"

namespace cukiln::python {
namespace {

nb::bytes content_of(const SourceObject& self) {
  return nb::bytes(self.source.content().data(), self.source.content().size());
}

SourceObject written_here(std::string name, const nb::str& text) {
  static constinit Helper note("_origins", "note");
  auto origin = note(to_str(name), text);
  std::string content;
  if (!nb::try_cast(text, content))
    refuse("invalid-text", name + " has a lone surrogate", "remove it, or give the file's bytes");
  return {{std::move(name), std::move(content)}, std::move(origin)};
}

}  // namespace

void bind_sources(nb::module_& module) {
  nb::class_<SourceObject>(module, "Source",
                           "CUDA source, a header, PTX, a cubin, a fatbin or a bundle, under the "
                           "name that diagnostics give it.")
      .def(
          "__init__",
          [](SourceObject* self, std::string name, const nb::str& content) {
            new (self) SourceObject(written_here(std::move(name), content));
          },
          "name"_a, "content"_a,
          "If the text is a string in a Python file, diagnostics name its lines there.")
      .def(
          "__init__",
          [](SourceObject* self, std::string name, const nb::bytes& content) {
            new (self) SourceObject{{std::move(name), {content.c_str(), content.size()}}};
          },
          "name"_a, "content"_a)
      .def_static(
          "file",
          [](const std::filesystem::path& path) {
            return SourceObject{unlocked([&] { return Source::file(path); })};
          },
          "path"_a, nb::sig("def file(path: Path) -> Source"),
          "Reads a file now. Its includes find the headers beside it, and reloads follow it.")
      .def_prop_ro("name", [](const SourceObject& self) { return to_str(self.source.name()); })
      .def_prop_ro("content", &content_of)
      .def_prop_ro(
          "path", [](const SourceObject& self) { return to_str(self.source.path()); },
          "The file that it was read from. Empty for a string.")
      .def(
          "__reduce__",
          [](const SourceObject& self) {
            const auto type = nb::type<SourceObject>();
            if (const auto& path = self.source.path(); !path.empty())
              return nb::make_tuple(helper("_origins", "read_again"),
                                    nb::make_tuple(std::filesystem::path(path)));
            return nb::make_tuple(type, nb::make_tuple(self.source.name(), content_of(self)));
          },
          nb::sig("def __reduce__(self) -> tuple[Any, ...]"))
      .def("__repr__",
           [](const SourceObject& self) { return to_str("<Source " + self.source.name() + ">"); });

  nb::class_<JobObject>(module, "Job", "One compile of a batch.",
                        shows_to_collector<JobObject, &JobObject::find_header>())
      .def(
          "__init__",
          [](JobObject* self, const SourceObject& source, const nb::kwargs& options) {
            new (self) JobObject(job_from(source, options));
          },
          "source"_a, "options"_a,
          nb::sig("def __init__(self, source: Source, **options: Unpack[Options]) -> None"));

  module.def(
      "_spell", [](const Anything& value) { return constant_from(value).text(); },
      "value"_a.none());
}

}  // namespace cukiln::python
