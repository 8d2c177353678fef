#pragma once

#include <cukiln/cukiln.hpp>
#include <string>
#include <vector>

#include "cycles.hpp"
#include "errors.hpp"

/// What the package's Python objects hold.
namespace cukiln::python {

using namespace nb::literals;

struct SourceObject {
  Source source;
  nb::object origin = nb::none();  ///< Where a Python file may have its text.
};

struct JobObject {
  Job job;  ///< Without its `find_header`.
  nb::object origin;
  nb::object find_header;
};

struct ImageObject {
  Image image;
  nb::object origin = nb::none();
};

struct EngineObject {
  Held<Engine> engine;
  nb::object on_reload;  ///< Each object that can run the engine's kernels keeps it.
  bool checked = false;  ///< The default of its compiles.
};

struct ModuleObject {
  Held<Engine> engine;
  nb::object on_reload;
  Held<Module> module;
};

struct StreamObject {
  Held<Stream> stream;
};

struct BufferObject {
  struct Memory {
    View<std::byte> bytes{};
    std::shared_ptr<Buffer<std::byte>> owner{};
  };

  Held<Engine> engine;
  Held<Memory> memory{};
  DataType type{};
  nb::object dtype = nb::none();  ///< As the user named the type.
  std::vector<std::size_t> shape{};
  bool is_variable = false;  ///< Then reloads move it, unless its address has been asked for.
};

struct VariableObject : BufferObject {
  std::string name{};
};

struct TextureObject {
  Held<Engine> engine;
  Held<Texture> texture;
};

/// A surface or a tensor map.
struct HandleObject {
  Held<Argument> argument;
  nb::object array = nb::none();  ///< What a tensor map describes.
};
struct SurfaceObject : HandleObject {};
struct TensorMapObject : HandleObject {};

struct UntypedObject {
  nb::object array;
};

/// An object of any type, under a name from `cukiln.typing` in the stubs.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUKILN_ANNOTATION(Type, name)                    \
  class Type : public nb::object {                       \
    NB_OBJECT_DEFAULT(Type, object, name, is_any_object) \
  }
// NOLINTEND(bugprone-macro-parentheses)
inline bool is_any_object(PyObject*) {
  return true;
}
CUKILN_ANNOTATION(ArrayLike, "ArrayLike");
CUKILN_ANNOTATION(DTypeLike, "DTypeLike");
CUKILN_ANNOTATION(ShapeLike, "ShapeLike");
CUKILN_ANNOTATION(StreamLike, "StreamLike");
CUKILN_ANNOTATION(Anything, "Any");
CUKILN_ANNOTATION(NumpyArray, "NDArray[Any]");
CUKILN_ANNOTATION(Diagnostics, "list[Diagnostic]");

inline Diagnostics diagnostics_of(const std::vector<Diagnostic>& list,
                                  nb::handle origin = nb::none()) {
  return nb::borrow<Diagnostics>(to_diagnostics(list, origin));
}

using EngineClass = nb::class_<EngineObject>;

void bind_errors(nb::module_& module);
void bind_types(nb::module_& module);
void bind_sources(nb::module_& module);
void bind_images(nb::module_& module);
void bind_compiler(nb::module_& module);
void bind_lifetimes(nb::module_& module);
void bind_engine(nb::module_& module, EngineClass& engine);
void bind_kernel(nb::module_& module);
void bind_modules(nb::module_& module);
void bind_streams(nb::module_& module, EngineClass& engine);
void bind_buffers(nb::module_& module, EngineClass& engine);
void bind_textures(nb::module_& module, EngineClass& engine);
void bind_graphs(nb::module_& module, EngineClass& engine);
void bind_tuning(nb::module_& module);
void bind_shipped_kernels(nb::module_& module);

/// Each issues the image's warnings.
ImageObject deliver(const Image& image, nb::handle origin);
std::vector<ImageObject> deliver(const std::vector<Image>& images,
                                 const std::vector<JobObject>& jobs);

template <class T>
struct FutureObject {
  nb::object owner;  ///< Its end would cancel the work.
  Future<T> future;
  nb::object origin = nb::none();
};

VariableObject variable_of(const ModuleObject& module, const std::string& name, nb::handle dtype);

}  // namespace cukiln::python
