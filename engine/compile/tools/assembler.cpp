#include "compile/tools/assembler.hpp"

#include "compile/tools/nvrtc.hpp"
#include "platform/descriptor.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {

// NVRTC holds the whole of ptxas, which takes the path among its options as a second input.
std::optional<AssemblerOutput> run_assembler(const Toolkit& toolkit, std::string_view ptx,
                                             Architecture target,
                                             const std::vector<std::string>& options) {
  const auto file = Descriptor::memory_file();
  const auto path = file.path();
  if (!file || ptx.size() >= file_size_limit() || !file.write(ptx) || !file.write("\n") ||
      !is_file(path))
    return std::nullopt;

  NvrtcInput input{{{"empty.cu", ""}}, {"-arch=" + to_string(target), "-Xptxas=-v"}};
  const auto& abilities = toolkit.info().abilities;
  if (abilities.no_cache) input.arguments.emplace_back("--no-cache");
  if (abilities.minimal) input.arguments.emplace_back("--minimal");
  for (const auto& option : options) input.arguments.push_back("-Xptxas=" + option);
  input.arguments.push_back("-Xptxas=" + path);

  auto output = run_nvrtc(toolkit, input);
  auto& log = output.log;
  for (auto at = log.find(path); at != std::string::npos; at = log.find(path, at))
    log.replace(at, path.size(), "application ptx input");
  return AssemblerOutput{std::move(output.cubin), std::move(log)};
}

}  // namespace cukiln::detail
