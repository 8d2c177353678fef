#include "ptx/block_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace ptx {
namespace {

/// What a register's value is computed from. The three lowest bits are the thread's x, y and z.
using Sources = std::uint64_t;
constexpr Sources from_thread = 7;
constexpr Sources from_block = 8;
constexpr Sources from_scaled_block = 16;

/// The other bits are for the parameters and results that a function reads, which may share one.
Sources from_inlet(std::size_t number) {
  constexpr std::size_t first_bit = 5;
  return Sources{1} << (first_bit + number % (64 - first_bit));
}

/// A parameter of a function, or else its result.
struct Slot {
  static constexpr std::string_view through_pointer = "*";

  std::string_view function;
  std::optional<std::size_t> parameter{};

  std::string name() const {
    return parameter ? fmt::format("{} {}", function, *parameter) : std::string(function);
  }
  Slot indirect() const { return {through_pointer, parameter}; }
};

/// Tells which slot each `ld.param` and `st.param` is for. A kernel's own parameters have none.
std::map<const Instruction*, Slot> slots_in(const Function& function) {
  std::map<std::string_view, Slot> readable;
  std::map<std::string_view, std::vector<const Instruction*>> stores;
  std::map<const Instruction*, Slot> slots;
  const auto bind_stores = [&](std::string_view name, const Slot& slot) {
    for (const auto* store : std::exchange(stores[name], {})) slots.emplace(store, slot);
  };
  for (std::size_t i = 0; !function.is_kernel && i < function.parameters.size(); ++i)
    readable[function.parameters[i].name] = {function.name, i};

  for (const auto& statement : function.body) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr || instruction->operands.size() < 2) continue;
    const auto& operands = instruction->operands;
    if (instruction->opcode == "call") {
      const std::size_t place = operands[0].kind == Operand::Kind::list ? 1 : 0;
      const auto name = operands[place].name;
      const auto callee = name.starts_with('%') ? Slot::through_pointer : name;
      for (const auto& result : operands[0].items) readable[result.name] = {callee};
      for (std::size_t i = 0; place + 1 < operands.size() && i < operands[place + 1].items.size();
           ++i)
        bind_stores(operands[place + 1].items[i].name, {callee, i});
    } else if (instruction->opcode == "st" && !operands[0].items.empty()) {
      stores[operands[0].items[0].name].push_back(instruction);
    } else if (instruction->opcode == "ld" && !operands[1].items.empty()) {
      if (const auto slot = readable.find(operands[1].items[0].name); slot != readable.end())
        slots.emplace(instruction, slot->second);
    }
  }
  for (const auto& result : function.results) bind_stores(result.name, {function.name});
  return slots;
}

/// A register, or each of a vector's.
std::span<const Operand> parts_of(const Operand& operand) {
  return operand.kind == Operand::Kind::vector ? std::span(operand.items) : std::span(&operand, 1);
}

bool has_any_modifier(const Instruction& instruction, std::string_view list) {
  return std::any_of(instruction.modifiers.begin(), instruction.modifiers.end(),
                     [list](std::string_view modifier) { return is_listed(modifier, list); });
}

std::size_t dimension_of(const Operand& operand) {
  return operand.suffix == ".y" ? 1 : operand.suffix == ".z" ? 2 : 0;
}

/// Follows indices through integer arithmetic, in any order of the instructions.
class IndexFlow {
 public:
  explicit IndexFlow(const Function& function) : function_(function) {}

  OwnBlockUse run() && {
    use_.add(BlockUse::analyzed);
    std::vector<const Instruction*> pending;
    for (const auto& statement : function_.body) {
      if (const auto* variable = std::get_if<Variable>(&statement)) {
        if (variable->space == ".shared")
          use_.add(variable->size() > 0 ? BlockUse::static_shared : BlockUse::dynamic_shared);
      } else if (const auto* instruction = std::get_if<Instruction>(&statement)) {
        note_cooperation(*instruction);
        if (instruction->operands.size() > 1 && add_reader(*instruction))
          pending.push_back(instruction);
      }
    }
    while (!pending.empty()) {
      const auto& instruction = *pending.back();
      pending.pop_back();
      const auto sources = result_of(instruction);
      for (const auto& result : parts_of(instruction.operands[0])) {
        if (sources == 0 || (sources & ~sources_[result.name]) == 0) continue;
        sources_[result.name] |= sources;
        const auto& readers = readers_[result.name];
        pending.insert(pending.end(), readers.begin(), readers.end());
      }
    }
    return {use_, index_paths()};
  }

 private:
  void note_cooperation(const Instruction& instruction) {
    const auto opcode = instruction.opcode;
    if (opcode == "bar" || opcode == "barrier") {
      if (has_any_modifier(instruction, ".warp")) return use_.add(BlockUse::warp_operation);
      use_.add(BlockUse::barrier);
      const auto& operands = instruction.operands;
      const bool reduces = has_any_modifier(instruction, ".red");
      if (operands.size() == (reduces ? 4 : 2) &&
          operands[reduces ? 2 : 1].kind == Operand::Kind::integer)
        use_.add(BlockUse::counted_barrier);
    } else if (opcode == "mbarrier" || opcode == "wgmma") {
      use_.add(BlockUse::barrier);
    } else if (is_listed(opcode,
                         "shfl vote match redux elect activemask mma wmma ldmatrix stmatrix "
                         "movmatrix")) {
      use_.add(BlockUse::warp_operation);
    }
  }

  /// Returns whether an index may start at the instruction.
  bool add_reader(const Instruction& instruction) {
    if (instruction.opcode == "ld") return slots_.contains(&instruction);
    const bool passes_index =
        is_listed(instruction.opcode,
                  "mov cvt add sub mul mad mul24 mad24 shl shr div or not neg min max setp") &&
        !has_any_modifier(instruction, ".f16 .bf16 .f32 .f64 .pred");
    bool starts = false;
    for (auto operand = instruction.operands.begin() + 1; operand != instruction.operands.end();
         ++operand) {
      starts = note_special_register(*operand) || starts;
      if (passes_index && operand->kind == Operand::Kind::name)
        readers_[operand->name].push_back(&instruction);
    }
    return starts && passes_index;
  }

  std::vector<IndexPath> index_paths() const {
    std::map<std::string, Sources> outlets{{"", checked_}};
    for (const auto& [instruction, slot] : slots_) {
      if (instruction->opcode != "st") continue;
      for (const auto& value : parts_of(instruction->operands[1]))
        outlets[slot.name()] |= sources_of(value);
    }
    std::vector<IndexPath> paths;
    for (const auto& [outlet, sources] : outlets) {
      if ((sources & from_thread) != 0) paths.push_back({"", outlet});
      for (const auto& [inlet, bit] : inlets_) {
        if ((sources & bit) != 0) paths.push_back({inlet, outlet});
      }
    }
    // A call through a pointer may be for this function.
    for (std::size_t i = 0; !function_.is_kernel && i < function_.parameters.size(); ++i) {
      const Slot parameter{function_.name, i};
      paths.push_back({parameter.indirect().name(), parameter.name()});
    }
    if (const Slot result{function_.name}; !function_.results.empty())
      paths.push_back({result.name(), result.indirect().name()});
    return paths;
  }

  bool note_special_register(const Operand& operand) {
    if (is_listed(operand.name, "%tid %laneid %warpid")) {
      use_.add(BlockUse::thread_x, dimension_of(operand));
      return true;
    }
    if (operand.name == "%ntid") use_.add(BlockUse::block_size_x, dimension_of(operand));
    if (!is_listed(operand.name, "%ctaid %clusterid")) return false;
    use_.add(BlockUse::block_x, dimension_of(operand));
    return true;
  }

  Sources sources_of(const Operand& operand) const {
    if (operand.name == "%tid") return 1U << dimension_of(operand);
    if (operand.name == "%ctaid") return from_block;
    const auto known = sources_.find(operand.name);
    return known != sources_.end() ? known->second : 0;
  }

  Sources result_of(const Instruction& instruction) {
    const auto opcode = instruction.opcode;
    const auto& operands = instruction.operands;
    if (opcode == "ld")
      return inlets_.try_emplace(slots_.at(&instruction).name(), from_inlet(inlets_.size()))
          .first->second;
    const std::size_t factors =
        opcode == "shl" || opcode.starts_with("mul") || opcode.starts_with("mad") ? 2 : 0;
    Sources sources = 0;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const auto own = sources_of(operands[i]);
      sources |= own | (i <= factors && (own & from_block) != 0 ? from_scaled_block : 0U);
    }
    if (is_listed(opcode, "setp min")) checked_ |= sources;
    if (opcode == "setp") return 0;
    for (std::size_t dimension = 0; dimension < 3 && (sources & from_scaled_block) != 0;
         ++dimension) {
      if ((sources >> dimension & 1) != 0) use_.add(BlockUse::scaled_block_x, dimension);
    }
    if (opcode == "add" && (sources & from_thread) != 0 && is_stride(operands))
      use_.add(BlockUse::constant_stride);
    return sources;
  }

  /// A warp's own stride of 32 suits any block.
  static bool is_stride(const std::vector<Operand>& operands) {
    return operands.size() == 3 && operands[0].name == operands[1].name &&
           operands[2].kind == Operand::Kind::integer && operands[2].bits > 32 &&
           operands[2].bits % 32 == 0;
  }

  const Function& function_;
  const std::map<const Instruction*, Slot> slots_ = slots_in(function_);
  BlockUse use_;
  Sources checked_ = 0;
  std::map<std::string, Sources> inlets_;
  std::unordered_map<std::string_view, Sources> sources_;
  std::unordered_map<std::string_view, std::vector<const Instruction*>> readers_;
};

}  // namespace

OwnBlockUse block_use_of(const Function& function) {
  return IndexFlow(function).run();
}

}  // namespace ptx

bool leads_to_check(const std::vector<IndexPath>& paths) {
  std::map<std::string_view, std::vector<std::string_view>> next;
  for (const auto& path : paths) next[path.from].push_back(path.to);
  for (std::vector<std::string_view> pending{""}; !pending.empty();) {
    const auto ends = std::exchange(next[pending.back()], {});
    pending.pop_back();
    if (std::find(ends.begin(), ends.end(), "") != ends.end()) return true;
    pending.insert(pending.end(), ends.begin(), ends.end());
  }
  return false;
}

}  // namespace cukiln::detail
