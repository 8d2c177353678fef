#include "tune/outputs.hpp"

#include <algorithm>
#include <utility>

#include "diagnostics/report.hpp"
#include "image/image.hpp"
#include "image/symbol_names.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

[[noreturn]] void fail_output(const std::string& name, const Mismatch& mismatch) {
  WrongOutput error(Diagnostic{
      .code = code::wrong_output,
      .message = fmt::format("in {}, {}", name, mismatch.text),
      .fix = "correct the kernel for these values, or leave them out; if the difference is meant, "
             "raise the tolerance or mark the buffer or variable as scratch"});
  error.has_number_for_nan = mismatch.has_number_for_nan;
  throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

std::string name_variable(const std::string& name) {
  return fmt::format("the variable '{}'", name);
}

/// Nothing for a variable that the linker has dropped.
std::optional<View<std::byte>> memory_of(const Module& module, const ImageVariable& variable) {
  try {
    return module.variable<std::byte>(variable.symbol).view();
  } catch (const Error& error) {
    if (error.code() == code::unknown_variable &&
        variable.writers == ImageVariable::Writers::anyone)
      throw;
    return std::nullopt;
  }
}

}  // namespace

SavedMemory::SavedMemory(const Engine& engine, View<std::byte> memory)
    : memory_(std::move(memory)) {
  try {
    on_device_ = engine.allocate<std::byte>(memory_.size());
  } catch (const Error& error) {
    if (error.code() != code::out_of_memory) throw;
    on_host_ = memory_.download();
    return;
  }
  on_device_.copy_from(memory_);
}

void SavedMemory::restore(StreamRef stream) const {
  on_device_.empty() ? memory_.upload_async(on_host_, stream)
                     : memory_.copy_from_async(on_device_, stream);
}

Outputs::Outputs(const Engine& engine, const TuneOptions& options)
    : engine_(engine), options_(options), reach_(engine, options) {
  for (const auto& buffer : options.scratch_buffers)
    scratch_.push_back(ArgumentAccess::memory_of(buffer));
  for (const auto position : options.scratch)
    scratch_.push_back(ArgumentAccess::memory_of(options.arguments[position]));
}

std::vector<SavedVariable> Outputs::add(const Kernel& kernel) {
  const auto module = kernel.module();
  const auto image = module.image();
  std::vector<std::pair<const ImageVariable*, View<std::byte>>> memories;
  for (const auto& variable : data_of(image).variables) {
    if (variable.size == 0) continue;
    if (const auto memory = memory_of(module, variable))
      reach_.add_variable(memories.emplace_back(&variable, *memory).second);
  }

  const auto arguments = typed_arguments(options_.arguments, kernel);
  std::string signature;
  for (const auto& argument : arguments)
    signature += fmt::format("{} {},", argument.layout->name, argument.read_only);
  if (std::exchange(signature_, signature) != signature) reach_.add_arguments(arguments);

  std::vector<SavedVariable> variables;
  for (const auto& [variable, memory] : memories) {
    const auto& name = variable->name;
    const auto is_named = [&name](const std::string& given) {
      return name == given || name.ends_with("::" + given);
    };
    const auto& scratch = options_.scratch_variables;
    // A function's static variable is its own affair.
    const bool is_compared = !is_local_static(variable->symbol) &&
                             std::none_of(scratch.begin(), scratch.end(), is_named);
    if (!is_toolkit_variable(name) && may_hold_address(*variable->layout))
      reach_.add_value(memory.download(), variable->layout, name_variable(name), is_compared);
    if (variable->writers == ImageVariable::Writers::anyone)
      variables.push_back({name, variable->layout, is_compared, {engine_, memory}});
  }

  for (const auto& region : reach_.regions()) {
    if (region.is_writable && saved_.insert(&region).second)
      buffers_.push_back({&region, {engine_, region.memory}});
  }
  return variables;
}

void Outputs::restore(StreamRef stream) const {
  for (const auto& buffer : buffers_) buffer.saved.restore(stream);
}

/// What a buffer holds now. A part of it that is scratch is taken from `otherwise`.
Bytes Outputs::without_scratch(const SavedBuffer& buffer, const Bytes& otherwise) const {
  auto bytes = buffer.saved.memory().download();
  const auto start = buffer.region->start;
  for (const auto& scratch : scratch_) {
    const auto address = reinterpret_cast<std::uintptr_t>(scratch.data());
    const auto end = std::min(address + scratch.size(), start + bytes.size());
    if (const auto begin = std::max(address, start); begin < end)
      std::copy_n(&otherwise[begin - start], end - begin, &bytes[begin - start]);
  }
  return bytes;
}

bool Outputs::note_change(const std::string& name, const Bytes& initial, const Expectation& now) {
  if (!now.difference(initial)) return false;
  if (filled_with_nan_.empty() && now.writes_only_nan(initial)) filled_with_nan_ = name;
  return has_changed_ = true;
}

void Outputs::expect_buffers() {
  for (auto& buffer : buffers_) {
    if (!buffer.region->is_compared) continue;
    const auto initial = buffer.saved.initial();
    note_change(buffer.region->name, initial,
                buffer.expectation.emplace(without_scratch(buffer, initial),
                                           buffer.region->elements, options_.tolerance));
  }
  has_expected_buffers_ = true;
}

void Outputs::expect_variables(const std::vector<SavedVariable>& variables) {
  auto& expected = variables_.emplace();
  for (const auto& [name, layout, is_compared, saved] : variables) {
    if (!is_compared) continue;
    Expectation now(saved.memory().download(), {{0, layout}}, options_.tolerance);
    if (note_change(name_variable(name), saved.initial(), now))
      expected.emplace(name, std::move(now));
  }
}

void Outputs::check_buffers() const {
  for (const auto& buffer : buffers_) {
    if (!buffer.expectation) continue;
    if (const auto mismatch =
            buffer.expectation->difference(without_scratch(buffer, buffer.expectation->bytes())))
      fail_output(buffer.region->name, *mismatch);
  }
}

void Outputs::check_variables(const std::vector<SavedVariable>& variables) const {
  const auto& expected = variables_.value();
  for (const auto& [name, expectation] : expected) {
    const auto is_alike = [&, &name = name,
                           size = expectation.bytes().size()](const SavedVariable& variable) {
      return variable.name == name && variable.saved.memory().size() == size;
    };
    if (std::none_of(variables.begin(), variables.end(), is_alike))
      fail_output(name_variable(name),
                  {"nothing can be compared, as this candidate has none of the reference's size"});
  }
  for (const auto& [name, layout, is_compared, saved] : variables) {
    if (!is_compared) continue;
    const auto actual = saved.memory().download();
    const auto right = expected.find(name);
    const auto mismatch =
        right != expected.end()
            ? right->second.difference(actual)
            : Expectation(saved.initial(), {{0, layout}}, options_.tolerance).difference(actual);
    if (mismatch) fail_output(name_variable(name), *mismatch);
  }
}

}  // namespace cukiln::detail
