#pragma once

#include <cukiln/cukiln.h>

#include <memory>

#include "support/support.hpp"

namespace test {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline void must(cukiln_error* error) {
  const Owned<cukiln_error> owned(error, cukiln_error_free);
  REQUIRE_MESSAGE(error == nullptr, std::string(cukiln_error_text(error)));
}

inline Refusal refused(cukiln_error* error) {
  const Owned<cukiln_error> owned(error, cukiln_error_free);
  const auto* first = cukiln_error_diagnostic(error, 0);
  if (first == nullptr) return {{.message = "there was no error"}};
  CHECK(first->is_error == 1);
  CHECK(std::string(cukiln_error_text(error)).starts_with(first->text));
  Refusal refusal{{.code = first->code,
                   .message = first->message,
                   .file = first->file,
                   .line = first->line,
                   .column = first->column,
                   .fix = first->fix}};
  for (const auto* note = first->notes; *note != nullptr; ++note)
    refusal.diagnostic.notes.emplace_back(*note);
  return refusal;
}

template <class T, class... Parameters, class... Arguments>
Owned<T> made(void (*free)(T*), cukiln_error* (*make)(Parameters...), Arguments... arguments) {
  T* object = nullptr;
  must(make(arguments..., &object));
  return {object, free};
}

// In C, a field that is left out is 0.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

struct InC {
  InC() { device(); }

  const cukiln_engine* engine() {
    if (!engine_) engine_ = made(cukiln_engine_free, cukiln_engine_create, nullptr);
    return engine_.get();
  }
  Owned<cukiln_module> module_of(const char* text, const cukiln_options* options = nullptr) {
    const cukiln_source source{"k.cu", text, 0};
    const auto image = made(cukiln_image_free, cukiln_compile, engine(), &source, options);
    return made(cukiln_module_free, cukiln_load, engine(), image.get());
  }
  Owned<cukiln_kernel> kernel_of(const char* text, const cukiln_options* options = nullptr) {
    return made(cukiln_kernel_free, cukiln_module_kernel, module_of(text, options).get(), "k");
  }
  Owned<cukiln_buffer> buffer_of(cukiln_element element, std::size_t count) {
    return made(cukiln_buffer_free, cukiln_buffer_create, engine(), element, count);
  }
  static cukiln_error* launch(const Owned<cukiln_kernel>& kernel,
                              const std::vector<cukiln_argument>& arguments,
                              cukiln_launch shape = {.grid = {1}, .block = {1}}) {
    shape.struct_size = sizeof shape;
    return cukiln_kernel_launch(kernel.get(), &shape, arguments.data(), arguments.size());
  }
  template <class T>
  static std::vector<T> content(const Owned<cukiln_buffer>& buffer) {
    std::vector<T> values(cukiln_buffer_count(buffer.get()));
    must(cukiln_buffer_download(buffer.get(), 0, values.size(), values.data()));
    return values;
  }

  Owned<cukiln_engine> engine_{nullptr, cukiln_engine_free};
};

#pragma GCC diagnostic pop

}  // namespace test
