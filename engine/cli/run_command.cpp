#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"

namespace cukiln::cli {
namespace {

std::uint64_t parse_size(std::string_view text, const char* option) {
  const auto number = parse_number(text);
  const auto* size = number ? std::get_if<std::uint64_t>(&*number) : nullptr;
  if (size == nullptr || *size >> 63 != 0) {
    fail_usage(fmt::format("{}: '{}' is not a whole number, 0 or more", option, text),
               "see 'cukiln run --help'");
  }
  return *size;
}

Dim3 parse_dimensions(std::string_view text, const char* option) {
  if (text.empty()) return {};
  std::array<std::uint64_t, 3> size{1, 1, 1};
  for (std::size_t i = 0;; ++i) {
    const auto comma = i < 2 ? text.find(',') : std::string_view::npos;
    size[i] = parse_size(text.substr(0, comma), option);
    if (comma == std::string_view::npos) return {size[0], size[1], size[2]};
    text.remove_prefix(comma + 1);
  }
}

Launch parse_launch(const Request& request) {
  if (request.threads.empty() == request.grid.empty())
    fail_usage("give either --grid or --threads", "see 'cukiln run --help'");
  return {.threads = parse_dimensions(request.threads, "--threads"),
          .grid = parse_dimensions(request.grid, "--grid"),
          .block = parse_dimensions(request.block, "--block"),
          .shared_bytes = parse_size(request.shared_bytes, "--shared"),
          .cooperative = request.cooperative,
          .cluster = parse_dimensions(request.cluster, "--cluster")};
}

std::multimap<std::size_t, std::string> parse_saves(const Request& request,
                                                    const std::vector<ArgumentSpec>& specs) {
  std::multimap<std::size_t, std::string> saves;
  for (const auto& save : request.saves) {
    const auto equals = save.find('=');
    const auto position = parse_size(std::string_view(save).substr(0, equals), "--save");
    if (equals >= save.size() - 1 || position >= specs.size() || !specs[position].is_buffer()) {
      fail_usage(fmt::format("--save {} does not name a buffer and a file", save),
                 "write --save POSITION=FILE.npy, counting arguments from 0");
    }
    saves.emplace(position, save.substr(equals + 1));
  }
  return saves;
}

std::vector<ArgumentLayout> layouts_for(const std::vector<ArgumentSpec>& specs,
                                        const Signature& signature) {
  if (specs.size() != signature.parameters.size()) {
    fail_input(fmt::format("'{}' takes {} arguments, but got {}", declaration_of(signature),
                           signature.parameters.size(), specs.size()),
               "pass one for each parameter, after '--'");
  }
  std::vector<ArgumentLayout> layouts;
  for (std::size_t i = 0; i < specs.size(); ++i)
    layouts.push_back(layout_for(specs[i], signature, i));
  return layouts;
}

/// The kernel of that name or, of its overloads, the only one that the arguments suit.
Kernel choose_kernel(const Module& module, const std::string& name,
                     const std::vector<ArgumentSpec>& specs) {
  auto kernel = module.kernel(name);
  try {
    kernel.signature();
    return kernel;
  } catch (const Error&) {
    std::vector<std::string> suitable;
    for (const auto& signature : module.image().kernels()) {
      if (signature.name != name && !signature.name.ends_with("::" + name)) continue;
      try {
        layouts_for(specs, signature);
        suitable.push_back(signature.symbol);
      } catch (const Error&) {  // Another overload may suit them.
      }
    }
    if (suitable.size() != 1) throw;
    return module.kernel(suitable[0]);
  }
}

/// A launch's arguments on the device.
class Arguments {
 public:
  Arguments(const Engine& engine, const std::vector<ArgumentSpec>& specs,
            const Signature& signature)
      : specs_(specs), layouts_(layouts_for(specs, signature)) {
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const auto& [scalar, size] = layouts_[i];
      if (scalar == nullptr) {
        std::visit([this](auto value) { list.emplace_back(value); }, specs[i].numbers[0]);
      } else if (!specs[i].is_buffer() ||
                 signature.parameters[i].type.kind == TypeKind::structure) {
        list.push_back(Argument::from_bytes(bytes_of(specs[i], layouts_[i])));
      } else {
        const auto& buffer = buffers_[i] = engine.allocate<std::byte>(size * scalar->type.size);
        specs[i].form == ArgumentSpec::Form::zeros ? buffer.zero()
                                                   : buffer.upload(bytes_of(specs[i], layouts_[i]));
        list.emplace_back(buffer);
      }
    }
  }

  /// Each buffer, or its first elements if `is_wanted_whole` says no.
  template <class Predicate>
  std::map<std::size_t, Array> download(const Predicate& is_wanted_whole) const {
    std::map<std::size_t, Array> arrays;
    for (const auto& [position, buffer] : buffers_) {
      const auto& [scalar, size] = layouts_[position];
      const auto count = is_wanted_whole(position) ? size : std::min(size, elements_shown);
      const auto& spec = specs_[position];
      arrays[position] = {
          scalar, spec.form == ArgumentSpec::Form::file ? spec.file.shape : std::vector{size},
          buffer.subview(0, count * scalar->type.size).download()};
    }
    return arrays;
  }

  std::vector<Argument> list;

 private:
  const std::vector<ArgumentSpec>& specs_;
  std::vector<ArgumentLayout> layouts_;
  std::map<std::size_t, Buffer<std::byte>> buffers_;
};

}  // namespace

RunStep::RunStep(const Request& request) : request_(request), launch_(parse_launch(request)) {
  for (const auto& text : request.arguments) specs_.push_back(parse_argument(text));
  saves_ = parse_saves(request, specs_);
}

void RunStep::run(const Engine& engine, const Image& image, Report& report) const {
  const auto kernel = choose_kernel(engine.load(image), request_.kernel, specs_);
  const Arguments arguments(engine, specs_, kernel.signature());
  kernel.launch(launch_, arguments.list);
  engine.synchronize();

  report.buffers = arguments.download(
      [&](std::size_t position) { return report.json || saves_.contains(position); });
  for (const auto& [position, path] : saves_) {
    const auto array = report.buffers->find(position);
    if (array == report.buffers->end() || array->second.scalar->dtype.empty()) {
      fail_file(path,
                fmt::format("argument {} is a struct or bf16, which .npy cannot hold", position),
                "use --json");
    }
    write_output(path, to_npy(array->second));
  }
}

void run_command(const Request& request, Report& report) {
  const RunStep launch(request);
  const CompileStep step(request);
  const auto engine = open_engine(request, report);
  launch.run(engine, step.run(&engine, report), report);
}

}  // namespace cukiln::cli
