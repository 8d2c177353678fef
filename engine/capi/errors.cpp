#include "capi/errors.hpp"

#include <new>

#include "diagnostics/codes.hpp"

struct cukiln_error {
  explicit cukiln_error(const cukiln::Error& thrown) : error(thrown), list(error.diagnostics()) {}

  cukiln::Error error;
  cukiln::capi::DiagnosticList list;
};

namespace cukiln::capi {
namespace {

// This error has to be there without an allocation, so it is only an address.
alignas(cukiln_error) char out_of_memory_mark[sizeof(cukiln_error)];
cukiln_error* out_of_memory_error() {
  return reinterpret_cast<cukiln_error*>(out_of_memory_mark);
}

constexpr const char* no_notes = nullptr;
constexpr cukiln_diagnostic out_of_memory_diagnostic{
    .is_error = 1,
    .line = 0,
    .column = 0,
    .code = detail::code::out_of_memory,
    .message = "the host has run out of memory",
    .file = "",
    .notes = &no_notes,
    .fix = "free some, or ask for less",
    .text =
        "error[out-of-memory]: the host has run out of memory\n"
        "  fix: free some, or ask for less\n"};

cukiln_error* unexpected_error(const std::string& what) {
  return new cukiln_error(
      Error(Diagnostic{.code = detail::code::internal_error,
                       .message = "an exception ended the call: " + what,
                       .fix = "if this names no limit of the system, report it as a bug"}));
}

}  // namespace

DiagnosticList::DiagnosticList(const std::vector<Diagnostic>& diagnostics)
    : entries_(diagnostics.size()) {
  for (std::size_t i = 0; i < diagnostics.size(); ++i) {
    const auto& diagnostic = diagnostics[i];
    auto& [text, notes, fields] = entries_[i];
    text = to_text(diagnostic);
    for (const auto& note : diagnostic.notes) notes.push_back(note.c_str());
    notes.push_back(nullptr);
    fields = {.is_error = diagnostic.severity == Severity::error ? 1 : 0,
              .line = diagnostic.line,
              .column = diagnostic.column,
              .code = diagnostic.code.c_str(),
              .message = diagnostic.message.c_str(),
              .file = diagnostic.file.c_str(),
              .notes = notes.data(),
              .fix = diagnostic.fix.c_str(),
              .text = text.c_str()};
  }
}

cukiln_error* current_error() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    return new cukiln_error(error);
  } catch (const std::bad_alloc&) {
    return out_of_memory_error();
  } catch (const std::exception& error) {
    return unexpected_error(error.what());
  } catch (...) {
    return unexpected_error("it is of an unknown type");
  }
} catch (...) {
  return out_of_memory_error();
}

}  // namespace cukiln::capi

const char* cukiln_error_text(const cukiln_error* error) {
  using namespace cukiln::capi;
  if (error == out_of_memory_error()) return out_of_memory_diagnostic.text;
  return error != nullptr ? error->error.what() : "";
}

const cukiln_diagnostic* cukiln_error_diagnostic(const cukiln_error* error, size_t index) {
  using namespace cukiln::capi;
  if (error == out_of_memory_error()) return index == 0 ? &out_of_memory_diagnostic : nullptr;
  return error != nullptr ? error->list.at(index) : nullptr;
}

const char* cukiln_error_log(const cukiln_error* error) {
  const bool has_none = error == nullptr || error == cukiln::capi::out_of_memory_error();
  return has_none ? "" : error->error.log().c_str();
}

void cukiln_error_free(cukiln_error* error) {
  if (error != cukiln::capi::out_of_memory_error()) delete error;
}
