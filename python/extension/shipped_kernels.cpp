// The classes of `cukiln.kernels`.
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <cukiln/kernels.hpp>
#include <variant>

#include "operands.hpp"
#include "options.hpp"
#include "texels.hpp"

namespace cukiln::python {
namespace {

/// `Shipped<T>` for whichever of `Types` a dtype names.
template <template <class> class Shipped, class... Types>
struct AnyOf {
  AnyOf(const EngineObject& owner, nb::handle dtype, const char* called)
      : engine(owner.engine),
        name(called),
        type(naming("dtype", [&] { return type_from(dtype); })) {
    if (!(make<Types>() || ...)) {
      refuse("invalid-argument", name + " has no kernel for '" + type.layout().name + "'",
             sizeof...(Types) == 2 ? "use float32 or float64"
                                   : "use integers or floats of 32 or 64 bits");
    }
  }

  template <class T>
  bool make() {
    const auto* kind = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    if (type != number_type(kind + std::to_string(8 * sizeof(T)))) return false;
    kernel = hold([this] { return Variant(Shipped<T>(*engine)); });
    return true;
  }

  /// Calls `use(kernel, T{})`.
  template <class Use>
  void visit(const Use& use) const {
    std::visit([&use]<class T>(const Shipped<T>& typed) { use(typed, T{}); }, *kernel);
  }

  using Variant = std::variant<Shipped<Types>...>;
  Held<Engine> engine;
  std::string name;
  DataType type;
  Held<Variant> kernel;
};

// A template with a constraint does not pass for a template parameter without one.
template <class T>
struct PlainSum : Sum<T> {
  using Sum<T>::Sum;
};
template <class T>
struct PlainScan : Scan<T> {
  using Scan<T>::Scan;
};
template <class T>
struct PlainRandom : Random<T> {
  using Random<T>::Random;
};

template <template <class> class Shipped>
using AnySummable =
    AnyOf<Shipped, float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
using SumObject = AnySummable<PlainSum>;
using ScanObject = AnySummable<PlainScan>;
using RandomObject = AnyOf<PlainRandom, float, double>;

template <class Shipped>
struct OneKernel {
  Held<Engine> engine;
  Held<Shipped> kernel;
};

nb::object sum(const SumObject& self, const ArrayLike& values, const ArrayLike& out,
               const StreamLike& given) {
  Operands operands(self.engine, self.name);
  operands.add_array(values, self.type, false, "the array of values");
  const bool has_out = !out.is_none();
  if (has_out) operands.add_array(out, self.type, true, "out");
  std::function<nb::object()> result = [] { return nb::none(); };
  operands.run(stream_from(given), [&](StreamRef stream) {
    self.visit([&]<class T>(const auto& kernel, T) {
      const auto input = operands.memory(0).as<const T>();
      if (has_out) return kernel(input, operands.memory(1).as<T>(), stream);
      result = [total = kernel(input, stream)] { return nb::cast(total); };
    });
  });
  return result();
}

auto scan(bool is_inclusive) {
  return [is_inclusive](const ScanObject& self, const ArrayLike& values, const ArrayLike& out,
                        const StreamLike& given) {
    Operands operands(self.engine, self.name);
    operands.add_array(values, self.type, false, "the array of values");
    operands.add_array(out, self.type, true, "out");
    operands.run(stream_from(given), [&](StreamRef stream) {
      self.visit([&]<class T>(const auto& kernel, T) {
        const auto input = operands.memory(0).as<const T>();
        const auto output = operands.memory(1).as<T>();
        is_inclusive ? kernel.inclusive(input, output, stream)
                     : kernel.exclusive(input, output, stream);
      });
    });
  };
}

/// `normal` has the mean and the deviation.
void fill(const RandomObject& self, nb::handle out, std::optional<std::pair<double, double>> normal,
          RandomOptions options, nb::handle given) {
  Operands operands(self.engine, self.name);
  operands.add_array(out, self.type, true, "out");
  operands.run(stream_from(given), [&](StreamRef stream) {
    options.stream = stream;
    self.visit([&]<class T>(const auto& kernel, T) {
      const auto output = operands.memory(0).as<T>();
      normal ? kernel.normal(output, static_cast<T>(normal->first), static_cast<T>(normal->second),
                             options)
             : kernel.uniform(output, options);
    });
  });
}

template <class Self>
auto typed_class(nb::module_& module, const char* name, const char* about) {
  return nb::class_<Self>(module, name, about)
      .def(
          "__init__",
          [name](Self* self, const EngineObject& engine, const DTypeLike& dtype) {
            new (self) Self(engine, dtype, name);
          },
          "engine"_a, "dtype"_a);
}

void bind_sums(nb::module_& module) {
  typed_class<SumObject>(module, "Sum",
                         "Adds up an array. The same floats give the same sum every time.")
      .def("__call__", &sum, "values"_a, "out"_a = nb::none(), "stream"_a = nb::none(),
           nb::sig("def __call__(self, values: ArrayLike, out: ArrayLike | None = None, stream: "
                   "StreamLike | None = None) -> Any"),
           "Waits for the sum and returns it, or queues it into `out`, which has one element.");
  typed_class<ScanObject>(module, "Scan",
                          "Queues prefix sums. `out` may be the same array as `values`.")
      .def("inclusive", scan(true), "values"_a, "out"_a, "stream"_a = nb::none())
      .def("exclusive", scan(false), "values"_a, "out"_a, "stream"_a = nb::none());
}

void bind_random(nb::module_& module) {
  using Word = std::uint64_t;
  typed_class<RandomObject>(module, "Random", "Queues fills from cuRAND's Philox generator.")
      .def(
          "uniform",
          [](const RandomObject& self, const ArrayLike& out, Word seed, Word sequence, Word offset,
             const StreamLike& stream) {
            fill(self, out, std::nullopt, {seed, sequence, offset}, stream);
          },
          "out"_a, nb::kw_only(), "seed"_a = 0, "sequence"_a = 0, "offset"_a = 0,
          "stream"_a = nb::none(), "Numbers above 0, and at most 1.")
      .def(
          "normal",
          [](const RandomObject& self, const ArrayLike& out, double mean, double deviation,
             Word seed, Word sequence, Word offset, const StreamLike& stream) {
            fill(self, out, {{mean, deviation}}, {seed, sequence, offset}, stream);
          },
          "out"_a, "mean"_a = 0.0, "deviation"_a = 1.0, nb::kw_only(), "seed"_a = 0,
          "sequence"_a = 0, "offset"_a = 0, "stream"_a = nb::none());
  module.def(
      "random_states",
      [](const EngineObject& owner, std::size_t count, const std::string& name, Word seed,
         Word sequence, Word offset) {
        if (name != "philox" && name != "xorwow")
          refuse("invalid-option", "generator is '" + name + "'", "use 'philox' or 'xorwow'");
        BufferObject buffer{owner.engine, hold([&] {
                              const auto generator =
                                  name == "philox" ? Generator::philox : Generator::xorwow;
                              auto states = std::make_shared<Buffer<std::byte>>(random_states(
                                  *owner.engine, generator, count, {seed, sequence, offset}));
                              return BufferObject::Memory{*states, states};
                            })};
        buffer.shape = {buffer.memory->bytes.size()};
        return buffer;
      },
      "engine"_a, "count"_a, "generator"_a = "philox", nb::kw_only(), "seed"_a = 0,
      "sequence"_a = 0, "offset"_a = 0,
      "cuRAND's states for kernels of your own, as bytes. State i has the sequence `sequence + "
      "i`.");
}

void bind_multiplier(nb::module_& module) {
  using Self = OneKernel<Multiplier>;
  nb::class_<Self>(module, "Multiplier", "Multiplies many unsigned integers of 64 to 8,192 bits.")
      .def(
          "__init__",
          [](Self* self, const EngineObject& owner, int bits) {
            new (self) Self{owner.engine, hold([&] { return Multiplier(*owner.engine, bits); })};
          },
          "engine"_a, "bits"_a)
      .def(
          "__call__",
          [](const Self& self, const ArrayLike& a, const ArrayLike& b, const ArrayLike& out,
             const StreamLike& given) {
            const std::string name = "Multiplier";
            Operands operands(self.engine, name);
            operands.add_array(a, number_type("uint32"), false, "a");
            operands.add_array(b, number_type("uint32"), false, "b");
            operands.add_array(out, number_type("uint32"), true, "out");
            const auto limbs = [&operands](std::size_t i) {
              return operands.memory(i).as<std::uint32_t>();
            };
            operands.run(stream_from(given), [&](StreamRef stream) {
              (*self.kernel)(limbs(0), limbs(1), limbs(2), stream);
            });
          },
          "a"_a, "b"_a, "out"_a, "stream"_a = nb::none(),
          "Queues the full products. A number is limbs of uint32, the lowest first.");
}

void bind_resampler(nb::module_& module) {
  using Self = OneKernel<Resampler>;
  nb::class_<Self>(module, "Resampler",
                   "A 2D image in a texture, which it scales, turns or shifts.")
      .def(
          "__init__",
          [](Self* self, const EngineObject& owner, const ArrayLike& pixels,
             const nb::kwargs& given) {
            const auto options = texture_options_from(given, pixels);
            const std::string name = "Resampler";
            Operands operands(owner.engine, name);
            const auto type =
                operands.array(operands.add_array(pixels, std::nullopt, false, "the image")).type;
            const Held made{std::optional<Resampler>()};
            operands.run(StreamRef(), [&](StreamRef) {
              with_texel_type(type, [&]<class T>(T) {
                made->emplace(*owner.engine, operands.memory(0).as<T>(), options);
              });
            });
            new (self) Self{owner.engine, Held(std::move(made->value()))};
          },
          "engine"_a, "pixels"_a, "options"_a,
          nb::sig("def __init__(self, engine: Engine, pixels: ArrayLike, **options: "
                  "Unpack[TextureOptions]) -> None"))
      .def(
          "__call__",
          [](const Self& self, const ArrayLike& out, std::size_t width, std::size_t height,
             const std::array<double, 6>& map, const StreamLike& given) {
            const std::string name = "Resampler";
            Operands operands(self.engine, name);
            operands.add_array(out, number_type("float32"), true, "out");
            operands.run(stream_from(given), [&](StreamRef stream) {
              (*self.kernel)(operands.memory(0).as<float>(), {width, height, map, stream});
            });
          },
          "out"_a, "width"_a, "height"_a, "map"_a.sig("(1, 0, 0, 0, 1, 0)") = ResampleOptions().map,
          "stream"_a = nb::none(),
          "The point (x, y) of `out` shows (a x + b y + c, d x + e y + f) of the image. Both run "
          "from 0 to 1.");
}

void bind_solver(nb::module_& module) {
  using Self = OneKernel<RandomWalkSolver>;
  using Integers = nb::ndarray<const int, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  using Reals = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  nb::class_<Self>(module, "_RandomWalkSolver")
      .def(
          "__init__",
          [](Self* self, const EngineObject& owner, const Integers& starts, const Integers& columns,
             const Reals& values) {
            const CsrMatrix matrix{{starts.data(), starts.size()},
                                   {columns.data(), columns.size()},
                                   {values.data(), values.size()}};
            new (self)
                Self{owner.engine, hold([&] { return RandomWalkSolver(*owner.engine, matrix); })};
          },
          nb::sig("def __init__(self, engine: Engine, starts: Any, columns: Any, values: Any, /) "
                  "-> None"))
      .def(
          "solve",
          [](const Self& self, const Reals& b, const nb::kwargs& given) {
            WalkOptions options;
            Keywords(given, "solve")
                .read("unknowns", options.unknowns)
                .read("walks", options.walks)
                .read("seed", options.seed)
                .read("max_steps", options.max_steps)
                .finish();
            auto solution = unlocked([&] {
              return self.kernel->solve({b.data(), b.size()}, options);
            });
            return std::pair(std::move(solution.values), std::move(solution.standard_errors));
          },
          nb::sig("def solve(self, b: Any, /, **options: Any) -> tuple[list[float], list[float]]"));
}

}  // namespace

void bind_shipped_kernels(nb::module_& module) {
  bind_sums(module);
  bind_random(module);
  bind_multiplier(module);
  bind_resampler(module);
  bind_solver(module);
}

}  // namespace cukiln::python
