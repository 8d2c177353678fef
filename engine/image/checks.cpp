#include "image/checks.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "image/blame.hpp"
#include "ptx/checks/layout.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {
namespace {

constexpr int registers_of_block = 65'536;

/// The most that allow as large a block. They are given out 8 a thread, to 128 threads at a time.
int registers_for(int threads) {
  const int rounded = std::clamp((threads + 127) / 128 * 128, 128, 1024);
  return std::min(registers_of_block / rounded / 8 * 8, registers_of_thread);
}

}  // namespace

std::map<std::string, int> register_limits(const ImageData& image, int most) {
  std::map<std::string, int> limits;
  for (const auto& kernel : image.kernels) {
    const int taken = std::max((kernel.usage.registers + 7) / 8 * 8, 8);
    const int threads = registers_of_block / taken / 128 * 128;
    const int bound = kernel.usage.max_threads;
    limits[kernel.signature.symbol] =
        std::min(registers_for(bound > 0 ? std::min(bound, threads) : threads), most);
  }
  return limits;
}

void leave_unchecked(ImageData& image, std::string_view reason, std::string fix) {
  image.checks = ptx::CheckedCode{};
  image.warnings.push_back({.severity = Severity::warning,
                            .code = code::unchecked_code,
                            .message = fmt::format("this code runs unchecked, as {}", reason),
                            .file = image.name,
                            .fix = std::move(fix)});
}

std::optional<ptx::CheckedCode> with_checks(ImageData& image, Version driver,
                                            const std::map<std::string, int>& most_registers) {
  if (image.ptx.empty()) {
    leave_unchecked(image, "it has machine code without PTX",
                    "give every unit as CUDA source or PTX");
    return std::nullopt;
  }
  std::vector<ptx::Module> units;
  try {
    for (std::size_t i = 0; i < image.ptx.size(); ++i)
      units.push_back(ptx::parse(image.ptx_names[i], image.ptx[i]));
  } catch (const Error& error) {  // The assembler took it.
    leave_unchecked(image, "its PTX has new syntax: " + error.diagnostics().front().message,
                    use_the_emulator);
    return std::nullopt;
  }
  for (const auto& unit : units) {
    if (driver.major != 0 && unit.header.version > newest_ptx(driver)) {
      leave_unchecked(image, "its PTX is newer than the driver", "compile it from source");
      return std::nullopt;
    }
    if (std::any_of(unit.functions.begin(), unit.functions.end(), [](const auto& function) {
          return function.name.starts_with(ptx::twin_prefix);
        })) {
      leave_unchecked(image, "it is the output of a checked compile", "give the source instead");
      return std::nullopt;
    }
  }
  return ptx::add_checks(units, most_registers);
}

void adopt_checks(ImageData& image, ptx::CheckedCode code, std::string cubin) {
  for (const auto& [what, site] : code.omissions) {
    image.warnings.push_back(at(place_of(image, {site}),
                                {.severity = Severity::warning,
                                 .code = code::unchecked_code,
                                 .message = what + " runs unchecked, here and wherever else it is",
                                 .fix = "for faults there, use compute-sanitizer"}));
  }
  image.checks = std::move(code);
  image.cubin = std::move(cubin);
}

void add_checks(ImageData& image, Version driver) {
  if (auto code = with_checks(image, driver, register_limits(image, registers_of_thread)))
    adopt_checks(image, std::move(*code), "");
}

}  // namespace cukiln::detail
