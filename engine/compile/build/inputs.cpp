#include "compile/build/inputs.hpp"

#include <algorithm>

#include "compile/request/source_defaults.hpp"
#include "compile/request/tool_options.hpp"
#include "diagnostics/text.hpp"
#include "image/fatbin.hpp"
#include "image/host_files.hpp"
#include "image/input_kind.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

class InputUnpacker {
 public:
  explicit InputUnpacker(const BuildRequest& request)
      : destination_(request.destination),
        options_(kind_of(request.source) == InputKind::cuda
                     ? with_defaults_of(request.source, request.options, {})
                     : request.options),
        wanted_(destination_.architecture) {
    if (!destination_.named && wanted_.number >= 90)
      wanted_.variant = Architecture::Variant::specific;
  }

  void add(const Source& source, bool is_library) {
    const auto& name = source.name();
    const auto kind = kind_of(source);
    const auto before = inputs.size();
    if (kind == InputKind::fatbin) {
      add_fatbin(name, Fatbin(name, source.content(), wanted_));
    } else if (kind == InputKind::object) {
      add_object(name, source.content());
    } else if (kind == InputKind::archive) {
      if (is_library && file_name_of(name) == "libcudadevrt.a") return;  // Linked where needed.
      add_archive(source);
      for (auto i = before; i < inputs.size(); ++i) inputs[i].is_optional = is_library;
    } else {
      inputs.push_back({source, kind == InputKind::lto_ir});
    }
    if (inputs.size() > before) return;
    fail({.code = code::invalid_binary,
          .message = "it holds code for the host alone, and none for a GPU",
          .file = name,
          .fix = "leave it out, or build it from CUDA source with 'nvcc -dc'"});
  }

  std::vector<Input> inputs;

 private:
  using Kind = Fatbin::Kind;

  void add_archive(const Source& archive) {
    for (const auto& member : members_of_archive(archive.name(), archive.content())) {
      const auto name = fmt::format("{}({})", archive.name(), member.name);
      if (is_host_object(member.bytes)) {
        add_object(name, member.bytes);
      } else if (has_fatbin_magic(member.bytes) || member.bytes.starts_with(lto_ir_magic) ||
                 has_elf_magic(member.bytes)) {
        add({name, std::string(member.bytes)}, true);
      }
    }
  }

  void add_object(const std::string& name, std::string_view bytes) {
    for (auto section : fatbin_sections(name, bytes)) {
      while (!section.empty()) {
        const Fatbin fatbin(name, section, wanted_);
        add_fatbin(name, fatbin);
        section.remove_prefix(
            std::min(section.find_first_not_of('\0', fatbin.size()), section.size()));
      }
    }
  }

  /// The linker compiles all IR alike, whatever each was compiled with.
  std::string modes_lost_from(const Fatbin& fatbin) const {
    const auto kept = float_modes_of({}) + float_modes_of(options_);
    std::vector<std::string> lost;
    for (const auto* mode : {"-ftz=1", "-prec_div=0", "-prec_sqrt=0", "-fmad=0"}) {
      if (contains(fatbin.options_of(Kind::lto_ir), mode) && !contains(kept, mode))
        lost.emplace_back(mode);
    }
    return join(lost, " ");
  }

  void add_fatbin(const std::string& name, const Fatbin& fatbin) {
    const bool has_ptx = fatbin.has(Kind::ptx);
    const bool needs_ptx = destination_.emulated || options_.checked ||
                           (destination_.named && destination_.named->ptx_only);
    const auto add_entry = [&](Kind kind, std::string bytes, bool with_listing) {
      inputs.push_back({{name, std::move(bytes)}, kind == Kind::lto_ir});
      if (with_listing && has_ptx &&
          fatbin.architecture_of(Kind::ptx) == fatbin.architecture_of(kind))
        inputs.back().listing = fatbin.unpack(Kind::ptx);
    };

    if (fatbin.has(Kind::lto_ir) && !(needs_ptx && has_ptx) &&
        (needs_ptx || asks_for_lto(options_) || !fatbin.has(Kind::cubin))) {
      const auto lost = modes_lost_from(fatbin);
      if (lost.empty()) return add_entry(Kind::lto_ir, fatbin.unpack(Kind::lto_ir), true);
      if (!has_ptx && !fatbin.has(Kind::cubin)) fail_float_modes(name, lost);
    }
    if (fatbin.has(Kind::cubin) && !(destination_.emulated && has_ptx)) {
      auto cubin = fatbin.unpack(Kind::cubin);
      const bool is_relocatable = inspect_cubin(name, cubin).relocatable;
      if (!is_relocatable || !needs_ptx || !has_ptx)
        return add_entry(Kind::cubin, std::move(cubin), is_relocatable);
    }
    add_entry(Kind::ptx, fatbin.unpack(Kind::ptx), false);
  }

  [[noreturn]] static void fail_float_modes(const std::string& name, std::string modes) {
    const auto stated = modes;
    std::replace(modes.begin(), modes.end(), '_', '-');
    if (modes.ends_with("-fmad=0")) modes.replace(modes.size() - 7, 7, "-fma=0");
    fail({.code = code::invalid_option,
          .message =
              fmt::format("the LTO-IR was compiled with {}, which this link would undo", stated),
          .file = name,
          .notes = {"the linker compiles all LTO-IR with the same floating-point options"},
          .fix = fmt::format("give the linker {} (Options::linker_options, or --linker-option), or "
                             "build this unit without LTO",
                             modes)});
  }

  const Destination& destination_;
  const Options options_;
  Architecture wanted_;
};

}  // namespace

std::vector<Input> unpack_inputs(const BuildRequest& request) {
  InputUnpacker unpacker(request);
  unpacker.add(request.source, false);
  for (const auto& other : request.options.link) unpacker.add(other, true);
  return std::move(unpacker.inputs);
}

}  // namespace cukiln::detail
