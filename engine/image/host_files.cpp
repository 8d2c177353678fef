#include "image/host_files.hpp"

#include <ar.h>
#include <elf.h>

#include "diagnostics/text.hpp"
#include "image/byte_reader.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view thin_archive_magic = "!<thin>\n";

}  // namespace

bool is_host_object(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof(Elf64_Ehdr)) return false;
  const auto header = ByteReader("", "", bytes).read<Elf64_Ehdr>(0, "");
  return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_type == ET_REL &&
         (header.e_machine == EM_X86_64 || header.e_machine == EM_AARCH64);
}

bool has_archive_magic(std::string_view bytes) {
  return bytes.starts_with(ARMAG) || bytes.starts_with(thin_archive_magic);
}

std::vector<std::string_view> fatbin_sections(const std::string& file, std::string_view object) {
  const ByteReader reader(file, "object file", object);
  const auto header = reader.read<Elf64_Ehdr>(0, "its header");
  const auto section = [&](std::uint64_t index) {
    return reader.read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr), "a section");
  };
  // With 65,280 sections or more, the first one holds the count and the index of their names.
  const auto count = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
  const auto table =
      section(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section(0).sh_link);
  const auto names = reader.part(table.sh_offset, table.sh_size, "the names of its sections");
  std::vector<std::string_view> found;
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto entry = section(index);
    if (is_listed(names.string_at(entry.sh_name), "__nv_relfatbin .nv_fatbin"))
      found.push_back(reader.part(entry.sh_offset, entry.sh_size, "its device code").bytes());
  }
  return found;
}

std::vector<ArchiveMember> members_of_archive(const std::string& file, std::string_view archive) {
  const ByteReader reader(file, "archive", archive);
  if (archive.starts_with(thin_archive_magic))
    reader.reject("is thin: it holds only the paths of its members",
                  "pass the object files, or make it without ar's T");
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  for (std::uint64_t offset = SARMAG; offset < archive.size(); offset += offset % 2) {
    const auto heading = reader.part(offset, sizeof(ar_hdr), "a member's header").bytes();
    const auto size =
        parse_unsigned(trim(heading.substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size))));
    if (!size || !heading.ends_with(ARFMAG)) reader.reject("is corrupt: a member has no header");
    const auto bytes = reader.part(offset + heading.size(), *size, "a member").bytes();
    offset += heading.size() + bytes.size();

    auto name = trim(heading.substr(0, sizeof(ar_hdr::ar_name)));
    if (name == "//") long_names = bytes;
    if (name.starts_with('/')) {
      const auto start = parse_unsigned(name.substr(1));
      if (!start) continue;  // A table of symbols or of names.
      if (*start >= long_names.size()) reader.reject("is corrupt: a member has no name");
      name = long_names.substr(*start, 256);
    }
    members.push_back({name.substr(0, name.find('/')), bytes});
  }
  return members;
}

}  // namespace cukiln::detail
