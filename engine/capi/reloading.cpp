// The C API's reloads.
#include "capi/objects.hpp"

namespace capi = cukiln::capi;

cukiln_error* cukiln_module_reload(const cukiln_module* module, const char* text,
                                   cukiln_reload** outcome) {
  const auto hand_in = [&] {
    return capi::required(module, "module")->module.reload(capi::required(text, "text"));
  };
  if (outcome == nullptr) return capi::guarded(hand_in);
  return capi::deliver(outcome, [&] { return new cukiln_reload(hand_in().get()); });
}

cukiln_error* cukiln_engine_apply_reloads(const cukiln_engine* engine, size_t* modules) {
  size_t unwanted = 0;
  return capi::deliver(modules != nullptr ? modules : &unwanted,
                       [&] { return capi::required(engine, "engine")->engine.apply_reloads(); });
}

const char* cukiln_reload_source(const cukiln_reload* outcome) {
  return outcome != nullptr ? outcome->outcome.source.c_str() : "";
}

int cukiln_reload_accepted(const cukiln_reload* outcome) {
  return outcome != nullptr && outcome->outcome.image ? 1 : 0;
}

int cukiln_reload_is_quick(const cukiln_reload* outcome) {
  return outcome != nullptr && outcome->outcome.quick ? 1 : 0;
}

const cukiln_diagnostic* cukiln_reload_diagnostic(const cukiln_reload* outcome, size_t index) {
  return outcome != nullptr ? outcome->diagnostics.at(index) : nullptr;
}

void cukiln_reload_free(cukiln_reload* outcome) {
  delete outcome;
}
