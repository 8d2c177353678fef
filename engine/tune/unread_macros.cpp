#include "tune/unread_macros.hpp"

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "image/image.hpp"
#include "platform/digest.hpp"
#include "tune/identity.hpp"

namespace cukiln::detail {

void UnreadMacros::add(const Candidate& candidate, const LoadedCandidate* loaded) {
  auto& digest = candidates_.emplace_back(candidate, "").second;
  if (loaded == nullptr) return;
  const auto module = loaded->kernel.module();
  const auto image = module.image();
  auto text = image.cubin();
  for (const auto& [ptx, tables] : data_of(image).ptx.units()) text += ptx;
  const auto& launch = loaded->launch;
  for (const auto& size : {launch.threads, launch.grid, launch.block, launch.cluster})
    text += fmt::format(" {} {} {} {}", size.x, size.y, size.z, size.given);
  text += fmt::format(" {} {} {}", launch.shared_bytes, launch.cooperative,
                      fmt::ptr(launch.stream.handle()));
  text += fmt::format(" {} {} {} {} {}", launch.dependent, launch.priority.value_or(1),
                      launch.carveout_bytes.value_or(SIZE_MAX), launch.l2_window.bytes,
                      launch.l2_window.hit_ratio);
  for (const auto& argument : loaded->arguments) {
    const auto& data = ArgumentAccess::data_of(argument);
    text += fmt::format(" {} ", data.bits);
    if (data.role == ArgumentData::Role::tensor_map && data.data != nullptr)
      text.append(static_cast<const char*>(data.data), data.bits);
  }
  for (const auto& [layout, bytes] : small_variables_of(module))
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  digest = digest_of(text);
}

std::vector<std::string> UnreadMacros::names() const {
  struct Evidence {
    std::map<std::string, std::string> by_other_values;
    bool has_twins = false;
    bool matters = false;
  };
  std::map<std::string, Evidence> macros;
  for (const auto& [candidate, digest] : candidates_) {
    for (std::size_t i = 0; i < candidate.defines.size(); ++i) {
      auto others = candidate;
      others.defines.erase(others.defines.begin() + i);
      auto& evidence = macros[candidate.defines[i].name];
      const auto [twin, is_new] = evidence.by_other_values.emplace(to_text(others), digest);
      evidence.has_twins |= !is_new && !digest.empty();
      evidence.matters |= twin->second != digest;
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, evidence] : macros) {
    if (evidence.has_twins && !evidence.matters) names.push_back(name);
  }
  return names;
}

}  // namespace cukiln::detail
