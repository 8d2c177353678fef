#include "image/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <map>
#include <set>

#include "diagnostics/text.hpp"
#include "image/byte_reader.hpp"
#include "platform/digest.hpp"

// NVIDIA does not document its ELF extensions. The values here are those that CUDA 12 and 13 write;
// tests compare what is read with nvcc's input and with the driver's answers.
namespace cukiln::detail {
namespace {

constexpr unsigned stt_cuda_object = 13;
constexpr unsigned sto_entry = 0x10;
constexpr unsigned sto_space_mask = 0xE0, sto_shared = 0x40, sto_constant = 0x80;
constexpr unsigned attribute_parameter = 0x17, attribute_large_parameter = 0x45;
constexpr unsigned attribute_max_threads = 0x5, attribute_required_threads = 0x10;
constexpr unsigned attribute_stack = 0x12, attribute_registers = 0x2F;
constexpr unsigned compat_architecture_specific = 9;

/// Relocatable cubins give uninitialized global, local and shared memory types of their own.
bool has_content(const Elf64_Shdr& section) {
  const auto type = section.sh_type;
  return type != SHT_NULL && type != SHT_NOBITS && type != SHT_LOPROC + 0x7 &&
         type != SHT_LOPROC + 0x9 && type != SHT_LOPROC + 0xA && type != SHT_LOPROC + 0x15;
}

/// An entry of .nv.info or .nv.compat. In format 4, `value` bytes of data follow.
struct Attribute {
  std::uint8_t format;
  std::uint8_t id;
  std::uint16_t value;
};

template <class Visit>
void for_each_attribute(const ByteReader& section, const Visit& visit) {
  for (std::uint64_t offset = 0; offset < section.size();) {
    const auto attribute = section.read<Attribute>(offset, "an attribute");
    const auto data =
        section.part(offset + 4, attribute.format == 4 ? attribute.value : 0, "an attribute");
    visit(attribute, data);
    offset += 4 + data.size();
  }
}

/// "#ilb16" is "(8, 16) -> 4". Empty for any other form.
std::string read_prototype(std::string_view code) {
  if (!code.starts_with('#')) return {};
  std::vector<std::uint64_t> sizes;
  for (code.remove_prefix(1); !code.empty();) {
    const auto length = std::min(code.find_first_not_of("0123456789", 1), code.size());
    const auto item = code.substr(0, length);
    code.remove_prefix(length);
    const auto size = item == "i"      ? 4
                      : item == "l"    ? 8
                      : item[0] == 'b' ? parse_count(item.substr(1))
                                       : 0;
    if (size == 0 && (item != "v" || !sizes.empty())) return {};
    sizes.push_back(size);
  }
  if (sizes.empty()) return {};
  return prototype_text({sizes.begin() + 1, sizes.end()},
                        {sizes.begin(), sizes.begin() + (sizes[0] > 0 ? 1 : 0)});
}

class ElfFile {
 public:
  explicit ElfFile(const ByteReader& file) : file_(file), header_(read_header(file)) {
    check_segments();
    read_sections();
  }

  CubinInfo info() const { return {architecture(), header_.e_type == ET_REL, symbols()}; }

  std::vector<CubinSection> sections() const {
    std::vector<CubinSection> result;
    for (const auto& [name, data] : by_name_) {
      const auto offset = static_cast<std::size_t>(data.bytes().data() - file_.bytes().data());
      if (data.size() > 0) result.push_back({std::string(name), offset, data.size()});
    }
    return result;
  }

  std::map<std::string, KernelUsage> usage() const {
    std::map<std::string, KernelUsage> result;
    for_each_attribute(content(".nv.info"), [&](const Attribute& attribute,
                                                const ByteReader& data) {
      if (attribute.id != attribute_registers && attribute.id != attribute_stack) return;
      const auto [index, value] = data.read<std::array<std::uint32_t, 2>>(0, "an attribute");
      const auto symbol = content(".symtab").read<Elf64_Sym>(index * sizeof(Elf64_Sym), "a symbol");
      auto& entry = result[std::string(content(".strtab").string_at(symbol.st_name))];
      if (attribute.id == attribute_registers) entry.registers = static_cast<int>(value);
      if (attribute.id == attribute_stack && value != UINT32_MAX) entry.local_bytes = value;
    });
    // From sm_90 on, a kernel's section also holds the driver's share.
    const std::size_t reserved = architecture().number >= 90 ? 1024 : 0;
    for (auto& [name, entry] : result) {
      if (const auto shared = sizes_.find(".nv.shared." + name); shared != sizes_.end())
        entry.shared_bytes = shared->second - std::min(shared->second, reserved);
      const auto [x, y, z] = block_attribute(name, attribute_max_threads);
      entry.max_threads = static_cast<int>(x * y * z);
    }
    return result;
  }

 private:
  static Elf64_Ehdr read_header(const ByteReader& file) {
    constexpr auto make_one = "make one with 'nvcc -cubin' or 'cukiln compile --emit cubin'";
    if (!has_elf_magic(file.bytes())) file.reject("does not begin like an ELF file", make_one);
    const auto header = file.read<Elf64_Ehdr>(0, "its header");
    if (header.e_machine != EM_CUDA) {
      file.reject(fmt::format("holds code for another processor (ELF machine {}), not for a GPU",
                              header.e_machine),
                  make_one);
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64) file.reject("is not 64-bit", make_one);
    if ((header.e_type != ET_REL && header.e_type != ET_EXEC) ||
        header.e_shentsize != sizeof(Elf64_Shdr) ||
        (header.e_phnum > 0 && header.e_phentsize != sizeof(Elf64_Phdr))) {
      file.reject("is corrupt: its header is not one that CUDA writes");
    }
    return header;
  }

  void check_segments() const {
    const auto table =
        file_.part(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), "the segment table");
    for (std::uint64_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Phdr)) {
      const auto segment = table.read<Elf64_Phdr>(offset, "a segment");
      file_.part(segment.p_offset, segment.p_filesz, "a segment");
    }
  }

  void read_sections() {
    // With 65,280 sections or more, the first one holds the count and the index of their names.
    const auto first = file_.read<Elf64_Shdr>(header_.e_shoff, "the section table");
    const std::uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size & 0xFFFFFFFF;
    const auto table = file_.part(header_.e_shoff, count * sizeof(Elf64_Shdr), "the section table");
    for (std::uint64_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Shdr)) {
      sections_.push_back(table.read<Elf64_Shdr>(offset, "a section"));
    }
    const auto names =
        content(section(header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link));
    for (const auto& entry : sections_) {
      const auto name = names.string_at(entry.sh_name);
      const auto data = content(entry);
      section(entry.sh_link);
      if (name.starts_with(".nv.info")) for_each_attribute(data, [](const auto&, const auto&) {});
      if (entry.sh_type == SHT_REL || entry.sh_type == SHT_RELA) {
        check_relocations(entry);
        relocated_.insert(entry.sh_info);
      }
      by_name_.emplace(name, data);
      sizes_.emplace(name, entry.sh_size);
    }
  }

  void check_relocations(const Elf64_Shdr& entry) const {
    // Before CUDA 12.3, `sh_link` may name another section than the table of symbols.
    const auto table_of_symbols = std::find_if(sections_.begin(), sections_.end(),
                                               [](auto& one) { return one.sh_type == SHT_SYMTAB; });
    if (table_of_symbols == sections_.end()) file_.reject("is corrupt: it has no symbol table");
    const auto symbols = content(*table_of_symbols);
    const auto patched_size = section(entry.sh_info).sh_size;
    const auto table = content(entry);
    const auto step = entry.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (std::uint64_t offset = 0; offset < table.size(); offset += step) {
      const auto relocation = table.read<Elf64_Rel>(offset, "a relocation");
      symbols.read<Elf64_Sym>(ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym), "a symbol");
      if (relocation.r_offset > patched_size)
        file_.reject("is corrupt: a relocation lies outside its section");
    }
  }

  const Elf64_Shdr& section(std::uint64_t index) const {
    if (index >= sections_.size()) {
      file_.reject(
          fmt::format("is corrupt: it refers to section {} of {}", index, sections_.size()));
    }
    return sections_[index];
  }

  ByteReader content(const Elf64_Shdr& entry) const {
    return has_content(entry) ? file_.part(entry.sh_offset, entry.sh_size, "a section")
                              : file_.part(0, 0, "");
  }

  ByteReader content(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : file_.part(0, 0, "");
  }

  Architecture architecture() const {
    const bool new_abi = header_.e_ident[EI_ABIVERSION] >= 8;
    const auto number = static_cast<int>(header_.e_flags >> (new_abi ? 8 : 0) & 0xFF);
    bool specific = (header_.e_flags & (new_abi ? 0x8U : 0x800U)) != 0;
    for_each_attribute(content(".nv.compat"), [&specific](const Attribute& attribute, const auto&) {
      if (attribute.id == compat_architecture_specific && attribute.value == 1) specific = true;
    });
    return {number, specific ? Architecture::Variant::specific : Architecture::Variant::portable};
  }

  std::vector<Parameter> parameters(const std::string& kernel) const {
    std::map<unsigned, std::size_t> sizes;
    for_each_attribute(content(".nv.info." + kernel), [&sizes](const Attribute& attribute,
                                                               const ByteReader& data) {
      if (attribute.id != attribute_parameter && attribute.id != attribute_large_parameter) return;
      const auto word = data.read<std::uint32_t>(8, "a parameter");
      sizes[data.read<std::uint16_t>(4, "a parameter")] =
          attribute.id == attribute_parameter ? word >> 18 : word & 0xFFFF;
    });
    std::vector<Parameter> result;
    for (const auto& [position, size] : sizes) {
      if (position != result.size())
        file_.reject("is corrupt: a kernel's parameter list has a gap");
      result.push_back({.type_name = fmt::format(".b8[{}]", size),
                        .type = {TypeKind::unknown, size},
                        .layout = layout_of_bytes(size)});
    }
    return result;
  }

  /// Zeros if the kernel has none.
  std::array<std::uint32_t, 3> block_attribute(const std::string& kernel, unsigned id) const {
    std::array<std::uint32_t, 3> block{};
    for_each_attribute(content(".nv.info." + kernel),
                       [&](const Attribute& attribute, const ByteReader& data) {
                         if (attribute.id == id)
                           block = data.read<decltype(block)>(0, "an attribute");
                       });
    return block;
  }

  Initializer initializer(const Elf64_Sym& entry) const {
    if (entry.st_shndx >= SHN_LORESERVE) return {};
    const auto all = content(section(entry.st_shndx)).bytes();
    const auto bytes = all.substr(std::min<std::size_t>(entry.st_value, all.size()), entry.st_size);
    const bool is_zero = bytes.find_first_not_of('\0') == std::string_view::npos;
    return {is_zero ? "" : digest_of(bytes), relocated_.contains(entry.st_shndx)};
  }

  std::optional<Symbol> describe(const Elf64_Sym& entry, std::string_view name) const {
    const auto type = ELF64_ST_TYPE(entry.st_info);
    const auto binding = ELF64_ST_BIND(entry.st_info);
    Symbol symbol{.name = std::string(name), .defined = entry.st_shndx != SHN_UNDEF};
    if (type != STT_FUNC && type != STT_OBJECT && type != stt_cuda_object) return std::nullopt;
    if (!symbol.defined && binding != STB_GLOBAL) return std::nullopt;  // The linker's own.
    symbol.linkage = !symbol.defined        ? ptx::Linkage::external
                     : binding == STB_LOCAL ? ptx::Linkage::internal
                     : binding == STB_WEAK  ? ptx::Linkage::weak
                                            : ptx::Linkage::visible;
    if (type != STT_FUNC) {
      const auto space = entry.st_other & sto_space_mask;
      symbol.kind = Symbol::Kind::variable;
      symbol.size = entry.st_size;
      symbol.layout = layout_of_bytes(entry.st_size);
      symbol.initializer = initializer(entry);
      symbol.space = space == sto_shared ? ".shared" : space == sto_constant ? ".const" : ".global";
    } else if ((entry.st_other & sto_entry) != 0) {
      symbol.kind = Symbol::Kind::kernel;
      symbol.parameters = parameters(symbol.name);
      symbol.required_block = block_attribute(symbol.name, attribute_required_threads);
    }
    return symbol;
  }

  std::vector<Symbol> symbols() const {
    const auto table = content(".symtab");
    const auto names = content(".strtab");
    if (table.size() == 0) file_.reject("is corrupt: it has no symbol table");
    std::map<std::uint64_t, std::string> prototypes;
    const auto listed = content(".nv.prototype");
    for (std::uint64_t offset = 0; header_.e_type == ET_REL && offset < listed.size();
         offset += 8) {
      const auto [index, code] = listed.read<std::array<std::uint32_t, 2>>(offset, "a prototype");
      prototypes[index * sizeof(Elf64_Sym)] = read_prototype(names.string_at(code));
    }
    std::vector<Symbol> result;
    for (std::uint64_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Sym)) {
      const auto entry = table.read<Elf64_Sym>(offset, "a symbol");
      if (entry.st_shndx < SHN_LORESERVE) section(entry.st_shndx);
      auto symbol = describe(entry, names.string_at(entry.st_name));
      if (!symbol) continue;
      if (symbol->kind == Symbol::Kind::function) symbol->prototype = prototypes[offset];
      result.push_back(std::move(*symbol));
    }
    return result;
  }

  ByteReader file_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  std::map<std::string_view, ByteReader> by_name_;
  std::map<std::string_view, std::size_t> sizes_;
  std::set<std::uint64_t> relocated_;  // The sections that hold addresses.
};

}  // namespace

bool has_elf_magic(std::string_view bytes) {
  return bytes.starts_with(ELFMAG);
}

CubinInfo inspect_cubin(const std::string& file, std::string_view bytes) {
  return ElfFile(ByteReader(file, "cubin", bytes)).info();
}

std::map<std::string, KernelUsage> kernel_usage(const std::string& file, std::string_view bytes) {
  return ElfFile(ByteReader(file, "cubin", bytes)).usage();
}

std::vector<CubinSection> sections_of(const std::string& file, std::string_view bytes) {
  return ElfFile(ByteReader(file, "cubin", bytes)).sections();
}

Diagnostic cubin_mismatch(const std::string& file, Architecture built_for, Architecture target) {
  return {
      .code = code::architecture_mismatch,
      .message = fmt::format("the cubin was built for {}, and does not run on sm_{}",
                             to_string(built_for), target.number),
      .file = file,
      .notes =
          {built_for.variant == Architecture::Variant::specific
               ? "code for an architecture ending in 'a' runs on that one alone"
               : "a cubin runs on its own architecture and later ones of the same major number"},
      .fix = fmt::format("build it for sm_{}, or pass its source or PTX instead", target.number)};
}

}  // namespace cukiln::detail
