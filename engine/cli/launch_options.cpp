#include "cli/launch_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/failure.hpp"
#include "cli/scalar.hpp"

namespace cukiln::cli {
namespace {

std::uint64_t read_size(std::string_view text, const char* option, const ValueOfName& names) {
  return names ? evaluate(text, option, names) : parse_size(text, option);
}

Dim3 parse_dimensions(std::string_view text, const char* option, const ValueOfName& names) {
  if (text.empty()) return {};
  refuse_thousands(text, option);
  std::array<std::uint64_t, 3> size{1, 1, 1};
  for (std::size_t i = 0;; ++i) {
    const auto comma = i < 2 ? text.find(',') : std::string_view::npos;
    size[i] = read_size(text.substr(0, comma), option, names);
    if (comma == std::string_view::npos) return {size[0], size[1], size[2]};
    text.remove_prefix(comma + 1);
  }
}

}  // namespace

std::uint64_t parse_size(std::string_view text, const char* option) {
  const auto number = parse_number(text.substr(text.starts_with(' ') ? 1 : 0));
  const auto* size = number ? std::get_if<std::uint64_t>(&*number) : nullptr;
  if (size == nullptr || *size >> 63 != 0) {
    fail_usage(fmt::format("{}: '{}' is not a whole number, 0 or more", option, text),
               "see 'cukiln run --help'");
  }
  return *size;
}

void check_thousands(const Request& request, const Image& image, const std::string& symbol) {
  const auto reads = [&](std::string_view index) {
    for (const std::string_view ptx : image.ptx()) {
      auto kernel = ptx.substr(std::min(ptx.find(".entry " + symbol + "("), ptx.size()));
      kernel = kernel.substr(0, kernel.find("\n}"));
      // What it calls may be anywhere.
      const bool calls = kernel.find("call") != std::string_view::npos;
      for (const std::string_view code : calls ? image.ptx() : std::vector{std::string(kernel)}) {
        if (code.find(index) != std::string_view::npos) return true;
      }
    }
    return false;
  };
  for (const auto* text : {&request.threads, &request.grid}) {
    if (!has_thousands_form(*text)) continue;
    const bool has_depth = std::count(text->begin(), text->end(), ',') > 1;
    if (has_depth ? reads("id.z") : reads("id.y")) continue;
    fail_usage(fmt::format("{}: '{}' is ambiguous, as it may be one number, and the kernel is not "
                           "known to use that many dimensions",
                           text == &request.grid ? "--grid" : "--threads", *text),
               "write one number without commas, or put a space after each comma: '640, 480'");
  }
}

Launch parse_launch(const Request& request, const ValueOfName& names) {
  if (request.threads.empty() == request.grid.empty())
    fail_usage("give either --grid or --threads", "see 'cukiln run --help'");
  return {.threads = parse_dimensions(request.threads, "--threads", names),
          .grid = parse_dimensions(request.grid, "--grid", names),
          .block = parse_dimensions(request.block, "--block", names),
          .shared_bytes = read_size(request.shared_bytes, "--shared", names),
          .cooperative = request.cooperative,
          .cluster = parse_dimensions(request.cluster, "--cluster", names)};
}

}  // namespace cukiln::cli
