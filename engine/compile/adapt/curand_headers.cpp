#include "compile/adapt/curand_headers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "compile/adapt/toolkit_headers.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"
#include "toolkit/search.hpp"

namespace cukiln::detail {
namespace {

constexpr std::array table_header_names{"curand_precalc.h", "curand_mrg32k3a.h"};

using Macros = std::map<std::string, int, std::less<>>;

/// Takes note of a line such as "#define SIZE (800)".
void read_macro(std::string_view line, Macros& macros) {
  const auto name = between(line, "#define ", " (");
  if (!name.empty()) macros[std::string(name)] = parse_count(between(line, " (", ")"));
}

/// The product of the numbers in "[32][SIZE]"; 0 if one is unknown.
std::size_t element_count(std::string_view extents, const Macros& macros) {
  std::size_t count = 1;
  for (; contains(extents, "["); extents.remove_prefix(extents.find('[') + 1)) {
    const auto extent = between(extents, "[", "]");
    const auto macro = macros.find(extent);
    count *= macro != macros.end() ? macro->second : parse_count(extent);
  }
  return count;
}

/// Appends the numbers of a line such as "{1UL, 2u},". Returns false if it holds anything else.
bool read_numbers(std::string_view line, std::string& bytes) {
  for (std::size_t i = 0; i < line.size();) {
    if (!is_digit(line[i])) {
      if (std::strchr("{}, \tuUlL;", line[i++]) == nullptr) return false;
      continue;
    }
    if (line[i] == '0' && i + 1 < line.size() && is_digit(line[i + 1])) return false;
    std::uint32_t value = 0;
    for (; i < line.size() && is_digit(line[i]); ++i) value = value * 10 + (line[i] - '0');
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  return true;
}

bool takes_toolkits_header(const SourceFiles& program) {
  for (const auto& file : program.files()) {
    for (std::size_t i = 0; i < file.included.size(); ++i) {
      if (file.included[i] && file.outline.includes[i].name.starts_with("curand")) return false;
    }
  }
  // The header's own includes would find the user's files of the same names.
  const auto& directories = program.include_directories();
  return includes_header(program, curand_header) &&
         std::all_of(directories.begin(), directories.end(), [&](const std::string& directory) {
           return program.is_toolkit_directory(directory) ||
                  find_paths(directory, "curand*.h").empty();
         });
}

}  // namespace

CurandHeaders::CurandHeaders(const SourceFiles& program) {
  const auto path = find_in(program.toolkit_directories(), curand_header);
  if (!path || !takes_toolkits_header(program)) return;
  if (!std::all_of(table_header_names.begin(), table_header_names.end(), [&](const char* name) {
        return mark_tables(joined_path(directory_of(*path), name));
      }))
    give_up_markers();
  // A source may count on the header to bring in cuda::std.
  if (mentions(program, "cuda") || !contains(read_file(*path), "namespace curand_detail")) return;
  const auto edit = [](std::string_view line) {
    const auto header = between(line, "#include \"", "\"");
    // From a header in memory, quotes would reach into the working directory.
    if (!header.empty()) return fmt::format("#include <{}>", header);
    // A static member would become a variable of the module.
    if (const auto value = between(line, "{ static const bool ", "; };"); !value.empty())
      return fmt::format("{}{{ enum {{ {} }}; }};", line.substr(0, line.find('{')), value);
    return std::string(line == "#if __cplusplus >= 201103L" ? "#if 0" : line);
  };
  main_header_.push_back({curand_header, edited_file(*path, edit)});
}

bool CurandHeaders::mark_tables(const std::string& path) {
  if (!is_file(path)) return false;
  bool in_table = false;
  bool is_hosts = false;
  bool understood = true;
  std::size_t size = 0;
  std::size_t matrix_size = 0;
  Macros macros;
  auto text = edited_file(path, [&](std::string_view line) -> std::string {
    if (in_table) {
      in_table = !line.ends_with("};");
      if (is_hosts) return {};
      auto& bytes = tables_.back().bytes;
      understood &= read_numbers(line, bytes);
      if (in_table) return {};
      understood &=
          bytes.size() <= size && bytes.size() % std::max<std::size_t>(matrix_size, 1) == 0;
      bytes.resize(size);  // Some have fewer matrices than they declare.
      return {};
    }
    read_macro(line, macros);
    const auto name = between(line, "_QUALIFIERS unsigned int ", "[");
    if (name.empty() || !line.ends_with("= {")) return std::string(line);
    in_table = true;
    is_hosts = contains(line, "_HOST_");  // NVRTC skips it.
    if (is_hosts) return {};
    size = element_count(line, macros) * sizeof(std::uint32_t);
    matrix_size = element_count(line.substr(line.find(']')), macros) * sizeof(std::uint32_t);
    const auto& table = tables_.emplace_back(Table{std::string(name), digest_of(name)});
    understood &= size >= table.marker.size();
    return fmt::format("{}{}}};", line, numbers_in(table.marker, 4));
  });
  table_headers_.push_back({file_name_of(path), std::move(text)});
  return understood && !in_table;
}

void CurandHeaders::add_to(std::vector<NamedText>& texts, bool with_markers) const {
  texts.insert(texts.end(), main_header_.begin(), main_header_.end());
  if (with_markers) texts.insert(texts.end(), table_headers_.begin(), table_headers_.end());
}

bool CurandHeaders::fill_tables(NvrtcOutput& output, bool relocatable) {
  const bool filled = std::all_of(tables_.begin(), tables_.end(), [&](const Table& table) {
    return fill(table, output, relocatable);
  });
  if (!filled) give_up_markers();
  return filled;
}

bool CurandHeaders::fill(const Table& table, NvrtcOutput& output, bool relocatable) {
  const auto& [name, marker, bytes] = table;
  auto& ptx = output.ptx;
  const auto declared =
      fmt::format(".b8 {}[{}] = {{{}}};", name, bytes.size(), numbers_in(marker, 1));
  const auto declaration = ptx.find(declared);
  // Relocatable code has only the tables that it uses.
  if (declaration == std::string::npos)
    return !ptx.empty() && !contains(ptx, numbers_in(marker, 1)) && !contains(ptx, name + "[");
  if (relocatable || ptx.find(name, declaration + declared.size()) != std::string::npos)
    output.ptx_tables[name] = bytes;  // A table that no code mentions needs no values.
  ptx.replace(declaration, declared.size(), table_declaration(name, bytes.size()) + ";");
  if (output.cubin.empty()) return true;
  const auto place = output.cubin.find(marker + std::string(bytes.size() - marker.size(), '\0'));
  return place != std::string::npos &&
         !contains(output.cubin.replace(place, bytes.size(), bytes), marker);
}

void CurandHeaders::give_up_markers() {
  table_headers_.clear();
  tables_.clear();
}

}  // namespace cukiln::detail
