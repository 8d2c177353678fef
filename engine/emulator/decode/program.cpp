#include "emulator/decode/program.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "compile/messages/tool_log.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "emulator/decode/decoder.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/machine.hpp"
#include "emulator/memory/addresses.hpp"
#include "ptx/symbols.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr std::uint64_t function_spacing = 16;

template <class Visit>
void for_each_name(const ptx::Operand& operand, const Visit& visit) {
  visit(operand.name);
  for (const auto& item : operand.items) for_each_name(item, visit);
}

}  // namespace

Program::Program(const Machine& machine, const ImageData& image)
    : machine_(machine), image_(image), shared_bays_(first_static_shared_bay), constant_bays_(1) {
  if (image.checked) gpu_frames_ = parse_stack_frames(image.log);
  Site lines = 0;
  for (std::size_t i = 0; i < image.ptx.size(); ++i) {
    units_.push_back({ptx::parse(image.ptx_names[i], image.ptx[i]), lines});
    lines += std::count(image.ptx[i].begin(), image.ptx[i].end(), '\n') + 1;
  }
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    for (const auto& function : units_[unit].module.functions) declare(unit, function);
    for (const auto& variable : units_[unit].module.variables) {
      auto*& named = units_[unit].names[variable.name];
      if (named != nullptr && variable.linkage == ptx::Linkage::external) continue;
      named = &define(unit, variable);
      if (variable.linkage != ptx::Linkage::external)
        export_name(variable.name, variable.linkage, *named);
    }
  }
  link();
  for (auto& global : globals_) {
    if (global.region) initialize(global);
  }
}

void Program::declare(std::size_t unit, const ptx::Function& function) {
  auto*& global = units_[unit].names[function.name];
  if (global == nullptr) {
    global = functions_.emplace_back(&globals_.emplace_back());
    global->unit = unit;
    global->address = functions_.size() * function_spacing;
    global->function.symbol = function.name;
    global->usable = make_system_call(function.name, global->function);
  }
  if (!function.defined) return;
  global->definition = &function;
  global->usable = true;
  global->function = {.symbol = std::string(function.name)};
  export_name(function.name, function.linkage, *global);
  for (const auto& statement : function.body) {
    const auto* variable = std::get_if<ptx::Variable>(&statement);
    if (variable != nullptr && !lives_in_frame(*variable))
      inner_variables_[variable] = &define(unit, *variable);
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (instruction != nullptr && (is_listed(instruction->opcode, "wgmma mapa getctarank") ||
                                   has_modifier(*instruction, ".multicast::cluster")))
      packs_shared_ = true;
  }
}

std::uint32_t Program::take_bay(std::vector<Global*>& bays, Global& global) const {
  if (bays.size() == bay_count) {
    fail({.code = code::not_emulated,
          .message = fmt::format("the emulator takes at most {} {} variables in a module",
                                 bay_count - first_static_shared_bay, global.variable->space),
          .file = image_.name,
          .fix = "split the module"});
  }
  bays.push_back(&global);
  return bay_base(bays.size() - 1);
}

Program::Global& Program::define(std::size_t unit, const ptx::Variable& variable) {
  auto& global = globals_.emplace_back();
  global.unit = unit;
  global.variable = &variable;
  global.space = space_named(variable.space).value_or(Space::global);
  const bool is_external = variable.linkage == ptx::Linkage::external;
  const auto skew = is_checked() ? skew_for(alignment_of(variable)) : 0;
  if (global.space == Space::shared) {
    global.usable = !is_external || variable.size() == 0;
    global.address =
        is_external ? bay_base(dynamic_shared_bay) : take_bay(shared_bays_, global) + skew;
  } else if (!is_external && ptx::size_of_type(variable.type) > 0 &&
             (global.space == Space::global || global.space == Space::constant)) {
    global.usable = true;
    const auto& region = global.region.emplace(Allocation{.owner = &machine_,
                                                          .kind = Allocation::Kind::variable,
                                                          .size = variable.size(),
                                                          .name = demangle(variable.name),
                                                          .skew = skew});
    global.address =
        global.space == Space::global ? region->base : take_bay(constant_bays_, global) + skew;
  }
  return global;
}

void Program::export_name(std::string_view name, ptx::Linkage linkage, Global& global) {
  if (linkage == ptx::Linkage::internal) return;
  const auto [entry, is_new] = exported_.try_emplace(name, &global, linkage);
  if (!is_new && linkage != ptx::Linkage::weak) entry->second = {&global, linkage};
}

// Duplicates and mismatches were refused when the image was built.
void Program::link() {
  for (auto& unit : units_) {
    for (const auto& directive : unit.module.directives) {
      if (directive.name != ".alias" || directive.tokens.size() != 2) continue;
      auto* aliased = unit.names.at(directive.tokens[1]);
      unit.names[directive.tokens[0]] = aliased;
      export_name(directive.tokens[0], ptx::Linkage::weak, *aliased);
    }
  }
  for (auto& unit : units_) {
    for (auto& [name, global] : unit.names) {
      const auto linkage = global->definition != nullptr ? global->definition->linkage
                           : global->variable != nullptr ? global->variable->linkage
                                                         : ptx::Linkage::external;
      const auto shared = exported_.find(name);
      if (linkage != ptx::Linkage::internal && shared != exported_.end())
        global = shared->second.first;
    }
  }
}

void Program::initialize(Global& global) {
  const auto& variable = *global.variable;
  const auto size = ptx::size_of_type(variable.type);
  for (const auto& value : variable.initializer) {
    auto bits = literal_bits(value.kind, value.bits, size == 8 ? Kind::f64 : Kind::f32);
    auto* other = value.symbol.empty() ? nullptr : find(global.unit, value.symbol);
    if (other != nullptr) {
      bits += other->address + (value.generic ? window_base(other->space) : 0);
      global.mentions.push_back(other);
    }
    if (value.mask != 0) bits = (bits & value.mask) >> std::countr_zero(value.mask);
    global.usable = global.usable && value.kind != ptx::Operand::Kind::other && size <= 8 &&
                    (value.symbol.empty() || other != nullptr) &&
                    value.index < variable.size() / size;
    if (global.usable) std::memcpy((*global.region)->data() + value.index * size, &bits, size);
  }
}

Program::Global* Program::find(std::size_t unit, std::string_view name) {
  const auto found = units_[unit].names.find(name);
  return found != units_[unit].names.end() ? found->second : nullptr;
}

Program::Global& Program::entry_point(std::string_view symbol) {
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    auto* global = find(unit, symbol);
    if (global != nullptr && global->usable) return *global;
  }
  fail({.code = code::not_emulated,
        .message = fmt::format("the emulator cannot read the definition of '{}'", demangle(symbol)),
        .file = image_.name,
        .fix = "run it on a GPU"});
}

std::uint64_t Program::address_of_variable(std::string_view symbol) {
  return entry_point(symbol).region.value()->base;
}

std::vector<Program::Global*> Program::functions_with_address_taken() {
  std::set<const Global*> taken;
  for (const auto& global : globals_) {
    if (global.variable != nullptr) taken.insert(global.mentions.begin(), global.mentions.end());
    if (global.definition == nullptr) continue;
    for (const auto& statement : global.definition->body) {
      const auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction == nullptr || instruction->opcode == "call") continue;
      for (const auto& operand : instruction->operands)
        for_each_name(operand,
                      [&](std::string_view name) { taken.insert(find(global.unit, name)); });
    }
  }
  auto functions = functions_;
  std::erase_if(functions, [&taken](const Global* global) { return !taken.contains(global); });
  return functions;
}

KernelCode Program::prepare(std::string_view kernel) {
  auto& entry = entry_point(kernel);
  KernelCode code{&entry.function, SharedLayout(packs_shared_)};
  std::set<const Global*> reached;
  bool follows_pointers = false;
  for (std::deque pending{&entry}; !pending.empty(); pending.pop_front()) {
    auto& global = *pending.front();
    const auto* definition = global.definition;
    if (!reached.insert(&global).second) continue;
    if (definition != nullptr && definition->is_kernel && &global != &entry) continue;
    if (definition != nullptr && global.function.code.empty()) Decoder(*this, global).decode();
    if (global.space == Space::shared && global.address >> bay_bits >= first_static_shared_bay)
      code.shared.add(global.address, global.variable->size(), alignment_of(*global.variable));
    code.reads_workspace = code.reads_workspace || global.reads_workspace;
    pending.insert(pending.end(), global.mentions.begin(), global.mentions.end());
    if (global.calls_by_pointer && !std::exchange(follows_pointers, true)) {
      for (auto* function : functions_with_address_taken()) pending.push_back(function);
    }
  }
  code.shared.finish();
  return code;
}

ClusterRules Program::cluster_rules(std::string_view kernel) {
  const auto& definition = *entry_point(kernel).definition;
  return {.extent = declared_extent(definition, ".reqnctapercluster"),
          .most_blocks = declared_extent(definition, ".maxclusterrank")[0],
          .needs_cluster = declared_extent(definition, ".explicitcluster")[0] != 0};
}

int Program::architecture() const {
  return machine_.specification.architecture;
}

// The assembler lists no function that it has inlined. A bundle has no log, and then this is the
// least.
std::uint32_t Program::gpu_frame_bytes(const Function& function) const {
  constexpr std::uint32_t return_address = 8;
  if (gpu_frames_.empty()) return function.local_bytes + return_address;
  const auto found = gpu_frames_.find(function.symbol);
  return found != gpu_frames_.end() ? found->second : 0;
}

const Region* Program::constant_in(std::uint32_t bay) const {
  return bay > 0 && bay < constant_bays_.size() ? &**constant_bays_[bay]->region : nullptr;
}

std::string_view Program::shared_symbol(std::uint32_t bay) const {
  return shared_bays_[bay]->variable->name;
}

Site Program::site_of(std::size_t unit, ptx::Position position) const {
  return units_[unit].first_site + position.line;
}

const Function* Program::function_at(std::uint64_t address) const {
  const auto index = address / function_spacing - 1;
  if (address % function_spacing != 0 || index >= functions_.size()) return nullptr;
  const auto& global = *functions_[index];
  const bool has_code = !global.function.code.empty() && !global.definition->is_kernel;
  return has_code || global.function.system_call != nullptr ? &global.function : nullptr;
}

}  // namespace cukiln::detail::emulator
