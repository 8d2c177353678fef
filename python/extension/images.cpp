// What a compile gives: Image, Signature, Reload and their futures.
#include <nanobind/stl/pair.h>

#include "keywords.hpp"
#include "objects.hpp"

namespace cukiln::python {
namespace {

nb::bytes to_bytes(const std::string& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

template <class T, class Deliver>
void bind_future(nb::module_& module, const char* name, const char* about, Deliver deliver_result) {
  using Self = FutureObject<T>;
  nb::class_<Self>(module, name, about, shows_to_collector<Self, &Self::owner>())
      .def(
          "get",
          [deliver_result](const Self& self) {
            return deliver_result(compiling(self.origin, [&] { return self.future.get(); }),
                                  self.origin);
          },
          "Waits, and returns the result or raises what the work raised.")
      .def(
          "done",
          [](const Self& self, double seconds) {
            return unlocked([&] { return self.future.done(seconds); });
          },
          "wait_seconds"_a = 0.0,
          "Whether `get` would return at once, after waiting up to so long.")
      .def(
          "cancel", [](const Self& self) { return self.future.cancel(); },
          "Stops the work without waiting. Returns False if it has ended already.");
}

void bind_signatures(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter", "A parameter of a kernel.")
      .def_ro("type_name", &Parameter::type_name)
      .def_ro("read_only", &Parameter::read_only, "Whether it is a pointer to const.")
      .def_ro("texture", &Parameter::texture, "Whether the kernel samples it as a texture.")
      .def_prop_ro("layout", [](const Parameter& self) { return self.layout.get(); })
      .def("__repr__", [](const Parameter& self) { return "<Parameter " + self.type_name + ">"; });
  nb::class_<Signature>(module, "Signature", "A kernel's name and parameters.")
      .def_ro("name", &Signature::name, "As in the source.")
      .def_ro("symbol", &Signature::symbol, "As in the binary.")
      .def_ro("parameters", &Signature::parameters)
      .def("__repr__", [](const Signature& self) {
        std::string list;
        for (const auto& parameter : self.parameters)
          list += (list.empty() ? "" : ", ") + parameter.type_name;
        return "<Signature " + self.name + "(" + list + ")>";
      });
}

}  // namespace

ImageObject deliver(const Image& image, nb::handle origin) {
  warn(image.warnings(), origin);
  return {image, nb::borrow(origin)};
}

std::vector<ImageObject> deliver(const std::vector<Image>& images,
                                 const std::vector<JobObject>& jobs) {
  std::vector<ImageObject> objects;
  objects.reserve(images.size());
  for (const auto& image : images) objects.push_back(deliver(image, jobs[objects.size()].origin));
  return objects;
}

void bind_images(nb::module_& module) {
  bind_signatures(module);
  using Self = ImageObject;
  nb::class_<Self>(module, "Image", "Compiled, validated and linked code, tied to no device.")
      .def_prop_ro(
          "target", [](const Self& self) { return self.image.target(); },
          "'sm_90a', or 'compute_90' if there is only PTX.")
      .def_prop_ro("cubin", [](const Self& self) { return to_bytes(self.image.cubin()); })
      .def_prop_ro(
          "ptx",
          [](const Self& self) {
            std::vector<nb::str> units;
            for (const auto& unit : unlocked([&] { return self.image.ptx(); }))
              units.push_back(to_str(unit));
            return units;
          },
          "The PTX of each unit.")
      .def_prop_ro("lto_ir", [](const Self& self) { return to_bytes(self.image.lto_ir()); })
      .def_prop_ro("kernels", [](const Self& self) { return self.image.kernels(); })
      .def_prop_ro("checked", [](const Self& self) { return self.image.checked(); })
      .def_prop_ro(
          "warnings",
          [](const Self& self) { return diagnostics_of(self.image.warnings(), self.origin); })
      .def_prop_ro(
          "log", [](const Self& self) { return to_str(self.image.log()); },
          "The unedited output of the compiler and the linker.")
      .def_prop_ro(
          "times",
          [](const Self& self) {
            std::vector<std::pair<std::string, double>> times;
            for (const auto& [stage, time] : self.image.times()) times.emplace_back(stage, time);
            return times;
          },
          "Each stage of the compile that made it, with its milliseconds.")
      .def_prop_ro(
          "cache",
          [](const Self& self) {
            return std::array{"off", "miss", "hit"}.at(static_cast<int>(self.image.cache()));
          },
          "'hit', 'miss' or 'off'.");

  nb::class_<Reload>(module, "Reload", "What came of an edit.")
      .def_prop_ro("source", [](const Reload& self) { return to_str(self.source); })
      .def_prop_ro(
          "image",
          [](const Reload& self) {
            return self.image ? std::optional(Self{*self.image}) : std::nullopt;
          },
          "None if the edit is refused or held back.")
      .def_prop_ro("diagnostics",
                   [](const Reload& self) { return diagnostics_of(self.diagnostics); })
      .def_ro("quick", &Reload::quick, "Whether it is a quick build, which the full one follows.");

  bind_future<Image>(module, "FutureImage", "An image that is being compiled.",
                     [](const Image& image, nb::handle origin) { return deliver(image, origin); });
  bind_future<Reload>(module, "FutureReload", "An edit that is being compiled.",
                      [](Reload reload, nb::handle) { return reload; });
}

}  // namespace cukiln::python
