#include "ptx/block_use.hpp"

#include <algorithm>
#include <unordered_map>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {
namespace {

/// What a register's value is computed from. The three lowest bits are the thread's x, y and z.
enum IndexSource : unsigned {
  from_thread = 7,
  from_call = 8,  // A parameter or a result, which may be an index.
  from_block = 16,
  from_scaled_block = 32,
};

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

  BlockUse run() && {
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
      const auto name = instruction.operands[0].name;
      const auto sources = result_of(instruction);
      if (sources == 0 || (sources & ~sources_[name]) == 0) continue;
      sources_[name] |= sources;
      const auto& readers = readers_[name];
      pending.insert(pending.end(), readers.begin(), readers.end());
    }
    return use_;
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
    if (instruction.opcode == "ld") return is_load_of_unknown(instruction);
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

  bool is_load_of_unknown(const Instruction& load) const {
    const auto& address = load.operands[1].items;
    const auto is_source = [&](const Variable& parameter) {
      return !address.empty() && parameter.name == address[0].name;
    };
    const auto& own = function_.parameters;
    return has_any_modifier(load, ".param") &&
           !(function_.is_kernel && std::any_of(own.begin(), own.end(), is_source));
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

  unsigned sources_of(const Operand& operand) const {
    if (operand.name == "%tid") return 1U << dimension_of(operand);
    if (operand.name == "%ctaid") return from_block;
    const auto known = sources_.find(operand.name);
    return known != sources_.end() ? known->second : 0;
  }

  unsigned result_of(const Instruction& instruction) {
    const auto opcode = instruction.opcode;
    const auto& operands = instruction.operands;
    if (opcode == "ld") return from_call;
    const std::size_t factors =
        opcode == "shl" || opcode.starts_with("mul") || opcode.starts_with("mad") ? 2 : 0;
    unsigned sources = 0;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const auto own = sources_of(operands[i]);
      sources |= own | (i <= factors && (own & from_block) != 0 ? from_scaled_block : 0U);
    }
    if (is_listed(opcode, "setp min") && (sources & (from_thread | from_call)) != 0)
      use_.add(BlockUse::index_check);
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
  BlockUse use_;
  std::unordered_map<std::string_view, unsigned> sources_;
  std::unordered_map<std::string_view, std::vector<const Instruction*>> readers_;
};

}  // namespace

BlockUse block_use_of(const Function& function) {
  return IndexFlow(function).run();
}

}  // namespace cukiln::detail::ptx
