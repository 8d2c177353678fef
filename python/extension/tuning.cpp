// What `cukiln.tune` and `cukiln.combinations` call.
#include <list>
#include <map>

#include "kernel.hpp"
#include "operands.hpp"
#include "options.hpp"

namespace cukiln::python {
namespace {

/// Python's values go to the engine as their positions.
nb::list combine(const std::vector<std::string>& names, const std::vector<int>& counts,
                 const nb::callable& constraint) {
  std::vector<Choice> choices;
  for (const auto& name : names) {
    auto& values = choices.emplace_back(Choice{name}).values;
    for (int i = 0; i < counts.at(choices.size() - 1); ++i) values.emplace_back(i);
  }
  const auto positions_in = [&names](const Candidate& candidate) {
    nb::list positions;
    for (const auto& name : names) positions.append(candidate[name]);
    return positions;
  };
  const auto is_wanted = [&](const Candidate& candidate) {
    return nb::cast<bool>(constraint(positions_in(candidate)));
  };
  nb::list all;
  for (const auto& candidate : combinations(choices, is_wanted))
    all.append(positions_in(candidate));
  return all;
}

std::vector<PyObject*> items_of(const nb::tuple& values) {
  std::vector<PyObject*> items;
  for (const auto value : values) items.push_back(value.ptr());
  return items;
}

class Tuner {
 public:
  Tuner(const EngineObject& owner, const SourceObject& source, std::string kernel,
        const nb::dict& given)
      : engine_(owner.engine),
        on_reload_(owner.on_reload),
        source_(source),
        kernel_(std::move(kernel)) {
    Keywords keywords(given, "tune");
    for (const auto candidate : keywords.take("candidates")) {
      options_.candidates.push_back({defines_from(candidate)});
      candidates_.try_emplace(to_text(options_.candidates.back()), nb::borrow(candidate));
    }
    const auto compile = keywords.take("compile");
    options_.compile = options_from(compile ? compile : nb::dict(), owner.checked);
    keywords.read("tolerance", options_.tolerance)
        .read("scratch", options_.scratch)
        .read("scratch_variables", options_.scratch_variables)
        .read("budget_seconds", options_.budget_seconds)
        .read("problem", options_.problem)
        .read_path("file", options_.file)
        .read("retune", options_.retune);
    read_callbacks(keywords);
    read_operands(keywords);
    keywords.finish();
  }

  nb::dict run() {
    const Held tuning(compiling(source_.origin, [this] {
      engine_->synchronize();  // The arrays may have work in any stream.
      return tune(*engine_, source_.source, kernel_, options_);
    }));
    nb::dict result;
    result["best"] = candidate_of(tuning->best);
    result["kernel"] = KernelObject(engine_, on_reload_, Held(tuning->kernel), kernel_);
    result["ranking"] = trials_of(tuning->ranking);
    result["rejected"] = trials_of(tuning->rejected);
    result["untried"] = tuning->untried;
    result["file"] = to_str(tuning->file);
    result["from_file"] = tuning->from_file;
    result["warnings"] = to_diagnostics(tuning->warnings, source_.origin);
    return result;
  }

 private:
  nb::object candidate_of(const Candidate& candidate) const {
    if (const auto found = candidates_.find(to_text(candidate)); found != candidates_.end())
      return found->second;
    nb::dict texts;  // A stored ranking may name one that is no longer asked for.
    for (const auto& [name, value] : candidate.defines) texts[name.c_str()] = value.text();
    return texts;
  }

  nb::object trial_of(const Trial& trial) const {
    return helper("_tuning", "Trial")(candidate_of(trial.candidate), trial.microseconds,
                                      to_diagnostics(trial.diagnostics, source_.origin));
  }

  nb::list trials_of(const std::vector<Trial>& trials) const {
    nb::list all;
    for (const auto& trial : trials) all.append(trial_of(trial));
    return all;
  }

  /// A `cukiln.Error` from a callback rejects the candidate, as the engine's own does.
  template <class Work>
  static auto for_candidate(const Work& work) {
    return locked([&] {
      try {
        return work();
      } catch (const nb::python_error& error) {
        if (!error.matches(helper("_diagnostics", "Error"))) throw;
        const nb::object first = error.value().attr("diagnostics")[0];
        const auto text = [&first](const char* name) {
          return nb::cast<std::string>(first.attr(name));
        };
        refuse(text("code").c_str(), text("message"), text("fix"));
      }
    });
  }

  void read_callbacks(Keywords& keywords) {
    const auto launch = keywords.take("launch");
    if (!launch || PyCallable_Check(launch.ptr()) == 0)
      throw nb::type_error("launch must be a function that gives the keywords for a candidate");
    options_.launch = [this, launch](const Candidate& candidate) {
      return for_candidate([&] {
        // It may have a stream that nothing else keeps.
        auto given = launch_from(*engine_, kept_.emplace_back(launch(candidate_of(candidate))));
        given.launch.stream = given.stream.value_or(StreamRef());
        return given.launch;
      });
    };
    if (const auto callback = keywords.take("set_up")) {
      options_.set_up = [this, callback](const Module& module, const Candidate& candidate) {
        for_candidate([&] {
          callback(ModuleObject{engine_, on_reload_, Held(module)}, candidate_of(candidate));
        });
      };
    }
    if (const auto callback = keywords.take("progress"))
      options_.progress = [this, callback](const Trial& trial) {
        locked([&] { callback(trial_of(trial)); });
      };
    if (const auto callback = keywords.take("reference")) {
      options_.reference = [this, callback] {
        const auto write = [&callback] { locked([&] { callback(); }); };
        const auto* staging = operands_.front().staging();
        staging != nullptr ? staging->redirect(write) : write();
      };
    }
  }

  /// Only a struct or an array of vectors needs it, so a stored result costs no other compile.
  const Signature& signature_for(const nb::tuple& values) {
    if (!signature_.name.empty() || !nb::cast<bool>(helper("_tuning", "needs_types")(values)))
      return signature_;
    auto tries = options_.candidates;
    tries.emplace_back();  // What is compiled already takes no defines.
    for (const auto& candidate : tries) {
      auto options = options_.compile;
      options.kernels.push_back(kernel_);
      options.defines.insert(options.defines.end(), candidate.defines.begin(),
                             candidate.defines.end());
      try {
        return signature_ = unlocked([&] {
                 return engine_->module(source_.source, options).kernel(kernel_).signature();
               });
      } catch (const Error&) {  // The search reports it.
      }
    }
    return signature_;
  }

  void read_operands(Keywords& keywords) {
    auto& shared = operands_.emplace_back(engine_, kernel_, true);
    const auto add_arrays = [&](const char* name) {
      std::vector<std::size_t> numbers;
      if (const auto arrays = keywords.take(name)) {
        for (const auto array : arrays)
          numbers.push_back(
              shared.add_array(array, std::nullopt, true, std::string("one of ") + name));
      }
      return numbers;
    };
    const auto others = add_arrays("other_buffers");
    const auto scratch = add_arrays("scratch_buffers");
    const auto given = keywords.take("arguments");
    const bool is_callback = given && PyCallable_Check(given.ptr()) != 0;
    const auto values = given && !is_callback ? nb::tuple(given) : nb::tuple();
    kept_.push_back(values);
    shared.read_arguments(items_of(values), signature_for(values));
    unlocked([&] {
      shared.place();
      for (const auto array : others) options_.other_buffers.push_back(shared.as_argument(array));
      for (const auto array : scratch)
        options_.scratch_buffers.push_back(shared.as_argument(array));
      options_.arguments.assign(shared.arguments().begin(), shared.arguments().end());
    });
    if (!is_callback) return;
    options_.arguments_for = [this, given](const Candidate& candidate) {
      return for_candidate(
          [&] { return arguments_from(nb::tuple(given(candidate_of(candidate)))); });
    };
  }

  std::vector<Argument> arguments_from(const nb::tuple& values) {
    kept_.push_back(values);
    auto& own = operands_.emplace_back(engine_, kernel_, true);
    own.read_arguments(items_of(values), signature_for(values));
    own.require_device_arrays("the candidates have arguments of their own");
    return unlocked([&] {
      own.place();
      return std::vector(own.arguments().begin(), own.arguments().end());
    });
  }

  const Held<Engine> engine_;
  const nb::object on_reload_;
  const SourceObject& source_;
  const std::string kernel_;
  Signature signature_;
  std::map<std::string, nb::object> candidates_;
  std::vector<nb::object> kept_;
  std::list<Operands> operands_;
  TuneOptions options_;
};

}  // namespace

void bind_tuning(nb::module_& module) {
  module.def("_combine", &combine, "names"_a, "counts"_a, "constraint"_a,
             nb::sig("def _combine(names: Sequence[str], counts: Sequence[int], "
                     "constraint: Callable[[list[int]], bool]) -> list[list[int]]"));
  module.def(
      "_tune",
      [](const EngineObject& engine, const SourceObject& source, const std::string& kernel,
         const nb::dict& options) { return Tuner(engine, source, kernel, options).run(); },
      nb::sig("def _tune(engine: Engine, source: Source, kernel: str, options: dict[str, Any], /) "
              "-> dict[str, Any]"));
}

}  // namespace cukiln::python
