#include "ptx/checks/function_rewriter.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "ptx/checks/access_checks.hpp"
#include "ptx/checks/barriers.hpp"
#include "ptx/checks/call_sites.hpp"

namespace cukiln::detail::ptx {
namespace {

/// The assembler's time grows with the square of a function's branches. So in a larger one, a
/// thread that has faulted skips its accesses, and reports before it could harm or hold up another.
constexpr std::size_t most_branching_checks = 500;
/// It also grows with the square of the checks between two branches.
constexpr std::size_t most_deferred_checks = 32;
constexpr auto report_deferred = "  @%ck_failed bra $ck_report;\n";
constexpr auto needs_sound_thread =
    "call ret exit trap brx bar barrier shfl vote match redux elect nanosleep alloca tex tld4 txq "
    "suq mma wmma wgmma movmatrix";

std::vector<PointerWord> words_of_function(const Function& function) {
  std::vector<PointerWord> words;
  if (function.is_kernel) return words;
  for (const auto position : convention_of(function).value_or(BoundedParameters{}))
    words.push_back({static_cast<std::uint32_t>(position)});
  return words;
}

class FunctionRewriter {
 public:
  FunctionRewriter(const Function& function, bool has_context, std::size_t most_words,
                   WholeProgram& program, Edits& edits)
      : function_(function),
        program_(program),
        edits_(edits),
        body_(function, program.variables()),
        provenance_(body_),
        routines_(has_context),
        shadows_(body_, provenance_, program, routines_, words_of_function(function), most_words),
        calls_(body_, program),
        checks_(body_, provenance_, program, routines_, shadows_) {}

  Twin check() {
    std::size_t count = 0;
    for (const auto& [instruction, may_loop] : body_.steps()) {
      for (const auto& access : accesses_of(*instruction).checked) {
        provenance_.need(*access.base);
        ++count;
      }
    }
    defers_ = count > most_branching_checks;
    calls_.need_arguments(provenance_);
    begin_body(shadows_.prologue() + (defers_ ? "  mov.pred %ck_failed, 0;\n" : ""));
    for (const auto& step : body_.steps()) rewrite(step);
    end_body();
    return {shadows_.words(), shadows_.reads_table() || passes_context_,
            program_.replaces_barriers() && (has_barriers_ || passes_context_)};
  }

  void pass_contexts() {
    begin_body("");
    for (const auto& step : body_.steps()) {
      if (step.instruction->opcode == "call") pass_context(*step.instruction);
    }
  }

 private:
  void begin_body(const std::string& prologue) {
    edits_.after(function_.body_text.substr(0, 1), Routines::declarations() + prologue);
    for (const auto& statement : function_.body) {
      const auto* directive = std::get_if<Directive>(&statement);
      if (directive != nullptr && directive->name == ".callprototype")
        add_context(edits_, *directive);
    }
  }

  void end_body() {
    if (exits_.empty() && !defers_) return;
    const auto& directives = function_.directives;
    const bool returns = std::none_of(directives.begin(), directives.end(),
                                      [](const auto& it) { return it.name == ".noreturn"; });
    edits_.before(function_.body_text.substr(function_.body_text.size() - 1),
                  std::string(defers_ ? report_deferred : "") +
                      (returns ? "  ret;\n" : "  exit;\n") + exits_ +
                      routines_.report(has_assertions_));
  }

  void rewrite(const Body::Step& step) {
    const auto& instruction = *step.instruction;
    const auto accesses = accesses_of(instruction);
    if (accesses.has_unchecked) omit(instruction);
    const bool is_deferred = defers_ && instruction.guard.empty() && !accesses.checked.empty() &&
                             is_listed(instruction.opcode, "ld ldu st atom red");
    const bool must_report =
        is_deferred
            ? deferred_ == most_deferred_checks
            : defers_ && (step.may_loop || accesses.has_unchecked || !accesses.checked.empty() ||
                          is_listed(instruction.opcode, needs_sound_thread));
    deferred_ = (must_report ? 0 : deferred_) + (is_deferred ? 1 : 0);
    std::string before(must_report ? report_deferred : "");
    for (const auto& access : accesses.checked)
      before += checks_.check(instruction, access, is_deferred ? nullptr : &exits_);
    if (step.may_loop) before += routines_.poll();
    if (instruction.opcode == "trap") before += divert(instruction, Action::trap, "");
    if (instruction.opcode == "call") before += catch_call(instruction);
    if (is_counted_barrier(instruction)) before += catch_barrier(instruction);
    const auto update = shadows_.follow(instruction);
    before += update.before;
    if (is_deferred) before += "  @!%ck_failed";
    if (!before.empty()) edits_.before(instruction.text, "\n" + before + "  ");
    if (instruction.opcode == "call") pass_context(instruction);
    if (!update.after.empty()) edits_.after(instruction.text, "\n" + update.after);
  }

  void omit(const Instruction& instruction) {
    auto name = std::string(instruction.opcode);
    for (const auto modifier : instruction.modifiers) {
      if (is_listed(modifier, ".async .bulk .load .store .shared::cluster")) name += modifier;
    }
    program_.omit(fmt::format("'{}'", name), instruction.position);
  }

  /// Sends an instruction to the report, after `preparation`, unless its kernel is unchecked.
  std::string divert(const Instruction& instruction, Action action,
                     const std::string& preparation) {
    const auto label = routines_.fresh_label();
    exits_ += label + ":\n" + Routines::leave(action, program_.site_of(instruction.position));
    return preparation + routines_.load_context("%ck_x", offsetof(Context, record), 64) +
           "  setp.ne.u64 %ck_p, %ck_x, 0;\n" + Routines::branch(instruction, label);
  }

  std::string catch_barrier(const Instruction& barrier) {
    if (!program_.replaces_barriers()) {
      program_.omit("a counted barrier, which may hang after a fault in PTX before 6.0,",
                    barrier.position);
      return {};
    }
    has_barriers_ = true;
    const auto done = routines_.fresh_label();
    edits_.after(barrier.text, fmt::format("\n{}:", done));
    return routines_.unless_skipped(barrier, replace_barrier(barrier, done, routines_));
  }

  std::string catch_call(const Instruction& call) {
    const auto* target = parts_of_call(call).target;
    const auto name = target != nullptr ? target->name : "";
    if (contains(name, "GetParameterBuffer") && !program_.callees().contains(name))
      program_.omit("a kernel that is launched from the device", call.position);
    if (name != "__assertfail") return {};
    const auto* condition = calls_.argument(call, 0);
    const auto* file = calls_.argument(call, 1);
    const auto* line = calls_.argument(call, 2, 32);
    if (condition == nullptr || file == nullptr || line == nullptr) {
      program_.omit("this form of assertion", call.position);
      return {};
    }
    has_assertions_ = true;
    return divert(call, Action::assertion,
                  fmt::format("  mov.b64 %ck_fault_address, {};\n  mov.b64 %ck_fault_low, {};\n"
                              "  mov.b32 %ck_fault_bytes, {};\n",
                              condition->text, file->text, line->text));
  }

  void pass_context(const Instruction& call) {
    if (calls_.pass_context(call, routines_, shadows_, edits_)) passes_context_ = true;
  }

  const Function& function_;
  WholeProgram& program_;
  Edits& edits_;
  const Body body_;
  Provenance provenance_;
  Routines routines_;
  Shadows shadows_;
  const CallSites calls_;
  AccessChecks checks_;
  std::string exits_;  // What follows the body: the ways to the report.
  bool defers_ = false;
  std::size_t deferred_ = 0;  // Since the last branch to the report.
  bool has_assertions_ = false;
  bool has_barriers_ = false;
  bool passes_context_ = false;
};

}  // namespace

Twin check_body(const Function& function, std::size_t most_words, WholeProgram& program,
                Edits& edits) {
  const bool has_context = function.is_kernel || convention_of(function).has_value();
  if (!has_context) {
    program.omit("a variadic function", function.position);
    pass_empty_contexts(function, program, edits);
    return {};
  }
  return FunctionRewriter(function, true, most_words, program, edits).check();
}

void pass_empty_contexts(const Function& kernel, WholeProgram& program, Edits& edits) {
  FunctionRewriter(kernel, false, 0, program, edits).pass_contexts();
}

}  // namespace cukiln::detail::ptx
