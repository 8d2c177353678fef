#include "compile/build/kernel_requests.hpp"

#include <algorithm>

#include "compile/build/signature_probe.hpp"
#include "diagnostics/names.hpp"
#include "image/symbol_names.hpp"

namespace cukiln::detail {
namespace {

/// 1 if an error arose in an instance of the same template as `instance`, and 2 if the names among
/// its arguments are the same too.
int likeness_to_instance(const LogMessage& error, std::string_view instance) {
  if (error.instantiations.empty()) return 0;
  const auto said = tokens_in(error.instantiations.back().subject(MessageKind::instantiation));
  const auto is_said = [&said](std::string_view part) {
    const auto tokens = tokenize(part);
    return std::all_of(tokens.begin(), tokens.end(), [&said](const SourceToken& token) {
      return !token.is_word() || said.contains(token.text);
    });
  };
  return !is_said(instance.substr(0, instance.find('<'))) ? 0 : is_said(instance) ? 2 : 1;
}

}  // namespace

void KernelRequests::update(const Adapter& adapter, const std::vector<std::string>& wanted) {
  const auto& outline = adapter.outline();
  names_.templates = outline.templates;
  for (const auto& name : wanted) {
    if (!outline.overloaded.contains(name) && !outline.templates.contains(name)) request(name);
  }
  for (const auto& name : outline.kernels) request(name);
  for (const auto& instance : adapter.launches()) {
    request(instance.name);
    if (!instance.is_direct) guesses_.insert(instance.name);
  }
}

void KernelRequests::request(const std::string& name) {
  if (!is_name_expression(name)) return;
  const auto address = address_expression(name);
  for (const auto& expression : {address, probe_expression(address)}) {
    if (ever_requested_.insert(expression).second) requests_.push_back({name, expression});
  }
}

std::vector<std::string> KernelRequests::expressions() const {
  std::vector<std::string> all;
  all.reserve(requests_.size());
  for (const auto& entry : requests_) all.push_back(entry.expression);
  return all;
}

bool KernelRequests::withdraw_refused(const std::vector<LogMessage>& errors) {
  const auto count = requests_.size();
  // A missing name is told of once, and perhaps for the probe.
  std::map<std::string, std::string> first_errors;
  for (const auto& error : errors) {
    const auto wrong = std::find_if(requests_.begin(), requests_.end(), [&](const auto& entry) {
      return is_about_expression(error, entry.expression);
    });
    if (wrong == requests_.end()) continue;
    const auto& [name, text] = *first_errors.emplace(wrong->name, error.text).first;
    if (!is_probe(wrong->expression)) names_.refusals.emplace(name, text);
    requests_.erase(wrong);
  }
  return requests_.size() < count;
}

bool KernelRequests::withdraw_guesses(const std::vector<LogMessage>& errors) {
  for (const int precision : {2, 1, 0}) {
    const auto is_wrong = [&](const Request& entry) {
      const auto error = std::find_if(errors.begin(), errors.end(), [&](const LogMessage& one) {
        return guesses_.contains(entry.name) && likeness_to_instance(one, entry.name) >= precision;
      });
      if (error != errors.end()) names_.refusals.emplace(entry.name, error->text);
      return error != errors.end();
    };
    if (std::erase_if(requests_, is_wrong) > 0) return true;
  }
  return false;
}

bool KernelRequests::withdraw_probes() {
  return std::erase_if(requests_, [](const auto& entry) { return is_probe(entry.expression); }) > 0;
}

void KernelRequests::read_answers(const NvrtcOutput& output, Unit& unit) const {
  unit.names = names_;
  for (const auto& entry : requests_) {
    const auto symbol = output.symbols.find(entry.expression);
    if (symbol == output.symbols.end() || is_probe(entry.expression)) continue;
    unit.names.symbols.emplace(entry.name, symbol->second);
    const auto probe = output.symbols.find(probe_expression(entry.expression));
    if (probe == output.symbols.end()) continue;
    if (auto parameters = read_probe(probe->second))
      unit.probed[demangle(symbol->second)] = std::move(*parameters);
  }
}

}  // namespace cukiln::detail
