#include "cli/launch_options.hpp"

#include <fmt/core.h>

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
  const auto number = parse_number(text);
  const auto* size = number ? std::get_if<std::uint64_t>(&*number) : nullptr;
  if (size == nullptr || *size >> 63 != 0) {
    fail_usage(fmt::format("{}: '{}' is not a whole number, 0 or more", option, text),
               "see 'cukiln run --help'");
  }
  return *size;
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
