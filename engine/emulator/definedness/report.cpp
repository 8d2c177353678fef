#include "emulator/definedness/report.hpp"

#include "device/bad_access.hpp"
#include "diagnostics/text.hpp"
#include "emulator/definedness/causes.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

std::string line_of(const Cause& cause) {
  const auto placed = cause.place();
  return to_string(Place{placed.file, placed.line});
}

Diagnostic explain_read(const Taint& taint, const std::vector<std::string>& notes_on_use) {
  using enum Cause::Kind;
  const auto& read = taint.cause->kind == store ? *taint.cause->earlier : *taint.cause;
  auto diagnostic = read.place();
  auto& notes = diagnostic.notes;
  notes.insert(notes.begin(), notes_on_use.begin(), notes_on_use.end());
  diagnostic.code = code::uninitialized_read;
  if (read.kind == absent_lane) {
    diagnostic.message =
        fmt::format("lane {} shuffles from a lane that takes no part: only those in {:#010x} do",
                    taint.offset >> 32, taint.offset & all_lanes);
    diagnostic.fix =
        "let every lane take part with a neutral value, or ignore what such a lane gives";
    return diagnostic;
  }
  if (read.kind == unset_variable) {
    diagnostic.message = "this reads a variable that the thread has not set";
    diagnostic.fix = "give the variable a value on every path";
    return diagnostic;
  }
  const ObjectOffset place{read.object, read.size, static_cast<std::int64_t>(taint.offset)};
  diagnostic.message = fmt::format("this reads {}, which nothing has written", to_string(place));
  diagnostic.fix = "write it before it is read, or leave that element out";
  if (read.kind == buffer_read) {
    notes.emplace_back("the host allocated that buffer without contents");
    diagnostic.fix = "make the buffer with zeros or upload, or write it before it is read";
  } else if (read.kind == heap_read) {
    notes.push_back("malloc does not clear a block" +
                    (read.earlier ? ", and allocated this one at " + line_of(*read.earlier) : ""));
  } else {
    notes.emplace_back(
        read.kind == shared_read
            ? "shared memory is allocated for each block, and is not cleared"
            : "a function's variables are allocated for each call, and are not cleared");
  }
  return diagnostic;
}

}  // namespace

void fail_undefined(const Warp& warp, int lane, const Taint& taint, Use use) {
  constexpr std::array uses{"decides a branch",
                            "decides an address",
                            "goes into an atomic",
                            "decides the mask of a warp-wide operation",
                            "decides what a barrier, a copy, a call or a texture's lookup does",
                            "goes to printf, malloc or free"};
  const auto place = warp.block().grid().program.place(call_stack(warp.strand()));
  fail(explain_read(taint, {name_culprit(warp, lane),
                            fmt::format("the value {} at {}", uses.at(static_cast<int>(use)),
                                        to_string(place))}));
}

std::optional<Diagnostic> check_result(Region& region, std::uint64_t address, std::uint64_t bytes) {
  const auto start = region.offset_of(address);
  const auto found = region.definedness.find_computed(start, bytes);
  if (!found) return std::nullopt;
  const auto taint = region.definedness.at(*found);
  auto diagnostic = explain_read(
      taint, {"a result that depends on the value is stored at " + line_of(*taint.cause),
              fmt::format("the host reads that result, at offset {} of its {}",
                          *found - region.skew, counted(region.size, "byte"))});
  note_seed(diagnostic, taint.cause->seed);
  region.definedness.fill(start, bytes);
  return diagnostic;
}

}  // namespace cukiln::detail::emulator
