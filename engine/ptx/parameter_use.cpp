#include "ptx/parameter_use.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {
namespace {

/// Follows parameters through registers, in any order of the instructions.
class ParameterFlow {
 public:
  explicit ParameterFlow(const Function& kernel)
      : count_(std::min(kernel.parameters.size(), ParameterUse::most)) {
    for (const auto& statement : kernel.body) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      if (instruction == nullptr) continue;
      for (const auto& operand : inputs_of(*instruction)) {
        is_understood_ = is_understood_ && operand.kind != Operand::Kind::other;
        for_each_name(operand,
                      [&](std::string_view name) { readers_[name].push_back(instruction); });
      }
    }
    for (std::size_t i = 0; i < count_; ++i)
      flow_into(kernel.parameters[i].name, {.addresses = 1U << i});
  }

  ParameterUse run() && {
    while (!pending_.empty()) {
      const auto& instruction = *pending_.back();
      pending_.pop_back();
      visit(instruction);
    }
    const auto all = static_cast<std::uint32_t>((std::uint64_t{1} << count_) - 1);
    use_.confined = is_understood_ ? all & ~escaped_ : 0;
    use_.copied &= ~used_in_place_;
    return use_;
  }

 private:
  /// The parameters whose values, and whose own addresses, something is computed from.
  struct Origins {
    std::uint32_t values = 0;
    std::uint32_t addresses = 0;

    void add(Origins other) {
      values |= other.values;
      addresses |= other.addresses;
    }
    bool operator==(const Origins&) const = default;
  };

  static bool has_result(const Instruction& instruction) {
    return !instruction.operands.empty() && instruction.operands[0].kind != Operand::Kind::address;
  }
  static std::span<const Operand> inputs_of(const Instruction& instruction) {
    return std::span(instruction.operands).subspan(has_result(instruction) ? 1 : 0);
  }

  /// The target of TMA is `[map, {coordinates}]` if it stores, and `[address]` if it loads.
  static const Operand* map_of_store(const Instruction& instruction) {
    if (!has_modifier(instruction, ".tensor") || has_modifier(instruction, ".prefetch") ||
        instruction.operands.empty())
      return nullptr;
    const auto& target = instruction.operands[0].items;
    return target.size() == 2 ? target.data() : nullptr;
  }

  template <class Visit>
  static void for_each_name(const Operand& operand, const Visit& visit) {
    if (!operand.name.empty()) visit(operand.name);
    for (const auto& item : operand.items) for_each_name(item, visit);
  }

  Origins origins_of(const Operand& operand) const {
    Origins origins;
    for_each_name(operand, [&](std::string_view name) {
      if (const auto known = origins_.find(name); known != origins_.end())
        origins.add(known->second);
    });
    return origins;
  }

  void flow_into(std::string_view name, Origins origins) {
    auto& known = origins_[name];
    const auto before = known;
    known.add(origins);
    if (known == before) return;
    const auto& readers = readers_[name];
    pending_.insert(pending_.end(), readers.begin(), readers.end());
  }

  void visit(const Instruction& instruction) {
    const auto opcode = instruction.opcode;
    Origins places;
    Origins data;
    bool reaches_memory = false;
    for (const auto& operand : inputs_of(instruction)) {
      const bool is_place = operand.kind == Operand::Kind::address;
      (is_place ? places : data).add(origins_of(operand));
      reaches_memory = reaches_memory || is_place;
      if (is_place && !operand.items.empty() && is_listed(opcode, "suld sust sured suq"))
        use_.surfaces |= origins_of(operand.items[0]).values;
    }
    if (const auto* map = map_of_store(instruction)) use_.stored_by |= origins_of(*map).addresses;
    if (opcode == "cvta") used_in_place_ |= data.addresses;
    auto result = data;
    if (reaches_memory || opcode == "call") {
      escaped_ |= data.values | data.addresses;
      if (opcode == "st" && has_modifier(instruction, ".local")) use_.copied |= data.values;
      // TMA reads a tensor map, and leaves no copy of it.
      const bool is_tma = has_modifier(instruction, ".tensor") || opcode == "prefetch";
      if (opcode != "ld" && !is_tma) escaped_ |= places.addresses;
      result = {.values = opcode == "ld" ? places.addresses : 0};
    }
    if (opcode == "setp" || !has_result(instruction)) return;
    for_each_name(instruction.operands[0], [&](std::string_view name) { flow_into(name, result); });
  }

  const std::size_t count_;
  bool is_understood_ = true;
  ParameterUse use_;
  std::uint32_t escaped_ = 0;
  std::uint32_t used_in_place_ = 0;
  std::vector<const Instruction*> pending_;
  std::unordered_map<std::string_view, Origins> origins_;
  std::unordered_map<std::string_view, std::vector<const Instruction*>> readers_;
};

}  // namespace

ParameterUse parameter_use_of(const Function& kernel) {
  return ParameterFlow(kernel).run();
}

}  // namespace cukiln::detail::ptx
