// A manifest in JSON on one line, and then the data that it points into.
#include <nlohmann/json.hpp>

#include "diagnostics/text.hpp"
#include "image/signatures.hpp"
#include "service/bundle/formats.hpp"

namespace cukiln::detail {
namespace version_2 {
namespace {

using Json = nlohmann::json;

// These are in the order of their enumerations.
constexpr std::array kind_names{"unknown", "boolean", "integer",   "signed", "unsigned", "floating",
                                "pointer", "array",   "structure", "union",  "opaque"};
constexpr std::array writer_names{"nobody", "host", "anyone"};
constexpr std::array<const char*, BlockUse::fact_count> fact_names{
    "analyzed",       "static_shared", "dynamic_shared",  "barrier",        "counted_barrier",
    "warp_operation", "index_check",   "constant_stride", "thread_x",       "thread_y",
    "thread_z",       "block_x",       "block_y",         "block_z",        "block_size_x",
    "block_size_y",   "block_size_z",  "scaled_block_x",  "scaled_block_y", "scaled_block_z"};

struct Malformed {};

class Writer {
 public:
  std::string write(const std::vector<ImageData>& images) && {
    Json manifest;
    for (const auto& image : images) manifest["images"].push_back(record_of(image));
    manifest["layouts"] = list_of(layouts_.records());
    // A file's name may hold bytes that are not UTF-8.
    return manifest.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n' + data_;
  }

 private:
  template <class Items>
  Json list_of(const Items& items) {
    auto list = Json::array();
    for (const auto& item : items) list.push_back(record_of(item));
    return list;
  }

  Json range_of(std::string_view bytes) {
    data_ += bytes;
    return Json::array({data_.size() - bytes.size(), bytes.size()});
  }

  static Json record_of(const LayoutRecord::Member& member) {
    return {{"name", member.name},
            {"layout", member.layout},
            {"offset", member.offset},
            {"first_bit", member.first_bit},
            {"bits", member.bits}};
  }

  Json record_of(const LayoutRecord& layout) {
    Json record{{"kind", kind_names.at(static_cast<std::size_t>(layout.kind))},
                {"name", layout.name},
                {"size", layout.size},
                {"alignment", layout.alignment}};
    if (!layout.format.empty()) record["format"] = layout.format;
    if (layout.element) record["element"] = *layout.element;
    if (layout.read_only) record["read_only"] = true;
    if (!layout.members.empty()) record["members"] = list_of(layout.members);
    return record;
  }

  Json record_of(const Parameter& parameter) {
    return {{"type_name", parameter.type_name},
            {"layout", layouts_.place_of(*parameter.layout)},
            {"texture", parameter.texture}};
  }

  Json record_of(const ImageKernel& kernel) {
    Json record{{"name", kernel.signature.name},
                {"symbol", kernel.signature.symbol},
                {"parameters", list_of(kernel.signature.parameters)},
                {"registers", kernel.usage.registers},
                {"shared_bytes", kernel.usage.shared_bytes},
                {"local_bytes", kernel.usage.local_bytes},
                {"launch_bounds", kernel.usage.max_threads},
                {"required_block", kernel.required_block},
                {"block_use", Json::array()},
                {"confined", kernel.parameter_use.confined},
                {"surfaces", kernel.parameter_use.surfaces},
                {"copied", kernel.parameter_use.copied},
                {"stored_by", kernel.parameter_use.stored_by}};
    if (kernel.spill_bytes) record["spill_bytes"] = *kernel.spill_bytes;
    for (unsigned fact = 0; fact < fact_names.size(); ++fact) {
      if (kernel.block_use.has(fact)) record["block_use"].push_back(fact_names[fact]);
    }
    return record;
  }

  Json record_of(const ImageVariable& variable) {
    return {{"name", variable.name},
            {"symbol", variable.symbol},
            {"size", variable.size},
            {"layout", layouts_.place_of(*variable.layout)},
            {"initializer", variable.initializer.digest},
            {"has_addresses", variable.initializer.has_addresses},
            {"writers", writer_names.at(static_cast<std::size_t>(variable.writers))}};
  }

  Json record_of_unit(const ImageData& image, std::size_t unit) {
    const auto& [text, tables] = image.ptx.units()[unit];
    Json record{
        {"name", image.ptx_names[unit]}, {"ptx", range_of(text)}, {"tables", Json::object()}};
    for (const auto& [name, bytes] : tables) record["tables"][name] = range_of(bytes);
    if (const auto& sources = image.ptx_sources[unit]) {
      record["toolkit_directories"] = sources->toolkit_directories();
      auto& files = record["sources"] = Json::array();
      for (const auto& [path, source] : sources->files())
        files.push_back(
            {{"path", path}, {"name", source.name()}, {"text", range_of(source.content())}});
    }
    return record;
  }

  Json record_of(const ImageData& image) {
    Json record{{"name", image.name},
                {"architecture", to_string(image.architecture)},
                {"toolkit", Json::array({image.toolkit.major, image.toolkit.minor})},
                {"checked", image.checked},
                {"cubin", range_of(image.cubin)},
                {"assembler_options", image.assembler_options},
                {"device_runtime", range_of(image.device_runtime)},
                {"units", Json::array()},
                {"kernels", list_of(image.kernels)},
                {"variables", list_of(image.variables)},
                {"symbols", image.names.symbols},
                {"refusals", image.names.refusals},
                {"templates", image.names.templates}};
    for (std::size_t i = 0; i < image.ptx.size(); ++i)
      record["units"].push_back(record_of_unit(image, i));
    return record;
  }

  LayoutTable layouts_;
  std::string data_;
};

class Reader {
 public:
  std::vector<ImageData> read(std::string_view content) && {
    constexpr int most_nesting = 16;
    const auto manifest =
        Json::parse(take_line(content), [](int depth, Json::parse_event_t, const Json&) {
          return depth <= most_nesting ? true : throw Malformed{};
        });
    data_ = content;
    unread_ = content.size();
    std::vector<LayoutRecord> records;
    for (const auto& record : list_at(manifest, "layouts")) records.push_back(layout_in(record));
    auto layouts = layouts_of(std::move(records));
    if (!layouts) throw Malformed{};
    layouts_ = std::move(*layouts);
    std::vector<ImageData> images;
    for (const auto& record : list_at(manifest, "images")) images.push_back(image_in(record));
    return images;
  }

 private:
  static const Json::array_t& list_at(const Json& record, const char* key) {
    return record.at(key).get_ref<const Json::array_t&>();
  }

  template <class Number = std::size_t>
  static Number count_in(const Json& value) {
    const auto count = value.get_ref<const Json::number_unsigned_t&>();
    return std::in_range<Number>(count) ? static_cast<Number>(count) : throw Malformed{};
  }

  template <std::size_t count>
  static unsigned place_among(const std::array<const char*, count>& names, const Json& value) {
    const auto found = std::find(names.begin(), names.end(), value.get<std::string>());
    return found != names.end() ? found - names.begin() : throw Malformed{};
  }

  std::string bytes_at(const Json& range) {
    const auto offset = count_in(range.at(0));
    const auto size = count_in(range.at(1));
    if (offset > data_.size() || size > data_.size() - offset || size > unread_) throw Malformed{};
    unread_ -= size;
    return std::string(data_.substr(offset, size));
  }

  SharedLayout layout_at(const Json& record) const {
    const auto place = count_in(record.at("layout"));
    return place < layouts_.size() ? layouts_[place] : throw Malformed{};
  }

  // These go field by field: GCC 12 destroys a nested aggregate twice if a later initializer
  // throws.

  static LayoutRecord layout_in(const Json& record) {
    LayoutRecord layout;
    layout.kind = static_cast<Layout::Kind>(place_among(kind_names, record.at("kind")));
    layout.name = record.at("name");
    layout.size = count_in(record.at("size"));
    layout.alignment = count_in(record.at("alignment"));
    layout.format = record.value("format", "");
    layout.read_only = record.value("read_only", false);
    if (record.contains("element")) layout.element = count_in(record.at("element"));
    if (!record.contains("members")) return layout;
    for (const auto& entry : list_at(record, "members")) {
      auto& member = layout.members.emplace_back();
      member.name = entry.at("name");
      member.layout = count_in(entry.at("layout"));
      member.offset = count_in(entry.at("offset"));
      member.first_bit = count_in<unsigned>(entry.at("first_bit"));
      member.bits = count_in<unsigned>(entry.at("bits"));
    }
    return layout;
  }

  ImageKernel kernel_in(const Json& record) const {
    ImageKernel kernel{};
    kernel.signature.name = record.at("name");
    kernel.signature.symbol = record.at("symbol");
    for (const auto& entry : list_at(record, "parameters")) {
      auto& parameter = kernel.signature.parameters.emplace_back();
      parameter.type_name = entry.at("type_name");
      parameter.texture = entry.at("texture");
      set_layout(parameter, layout_at(entry));
    }
    kernel.usage = {count_in<int>(record.at("registers")), count_in(record.at("shared_bytes")),
                    count_in(record.at("local_bytes")), count_in<int>(record.at("launch_bounds"))};
    for (std::size_t i = 0; i < 3; ++i)
      kernel.required_block[i] = count_in<std::uint32_t>(record.at("required_block").at(i));
    if (record.contains("spill_bytes")) kernel.spill_bytes = count_in(record.at("spill_bytes"));
    for (const auto& fact : list_at(record, "block_use"))
      kernel.block_use.add(place_among(fact_names, fact));
    const auto bits_at = [&record](const char* key) {
      return record.contains(key) ? count_in<std::uint32_t>(record.at(key)) : 0;
    };
    kernel.parameter_use = {bits_at("confined"), bits_at("surfaces"), bits_at("copied"),
                            bits_at("stored_by")};
    return kernel;
  }

  ImageVariable variable_in(const Json& record) const {
    ImageVariable variable{};
    variable.name = record.at("name");
    variable.symbol = record.at("symbol");
    variable.size = count_in(record.at("size"));
    variable.layout = layout_at(record);
    variable.initializer.digest = record.at("initializer");
    variable.initializer.has_addresses = record.at("has_addresses");
    variable.writers =
        static_cast<ImageVariable::Writers>(place_among(writer_names, record.at("writers")));
    return variable;
  }

  void add_unit(const Json& record, ImageData& image) {
    PtxTables tables;
    for (const auto& [name, range] : record.at("tables").get_ref<const Json::object_t&>())
      tables[name] = bytes_at(range);
    image.ptx.add(bytes_at(record.at("ptx")), std::move(tables));
    image.ptx_names.push_back(record.at("name"));
    auto& sources = image.ptx_sources.emplace_back();
    if (!record.contains("sources")) return;
    sources.emplace(record.at("toolkit_directories").get<std::vector<std::string>>());
    for (const auto& file : list_at(record, "sources"))
      sources->add(file.at("path"), Source(file.at("name"), bytes_at(file.at("text"))));
  }

  ImageData image_in(const Json& record) {
    ImageData image;
    image.name = record.at("name");
    const auto architecture = parse_architecture(record.at("architecture").get<std::string>());
    image.architecture = architecture ? *architecture : throw Malformed{};
    const auto& toolkit = record.at("toolkit");
    image.toolkit = {count_in<int>(toolkit.at(0)), count_in<int>(toolkit.at(1))};
    image.checked = record.at("checked");
    image.cubin = bytes_at(record.at("cubin"));
    record.at("assembler_options").get_to(image.assembler_options);
    image.device_runtime = bytes_at(record.at("device_runtime"));
    for (const auto& unit : list_at(record, "units")) add_unit(unit, image);
    for (const auto& kernel : list_at(record, "kernels"))
      image.kernels.push_back(kernel_in(kernel));
    for (const auto& variable : list_at(record, "variables"))
      image.variables.push_back(variable_in(variable));
    record.at("symbols").get_to(image.names.symbols);
    record.at("refusals").get_to(image.names.refusals);
    record.at("templates").get_to(image.names.templates);
    return image;
  }

  std::string_view data_;
  std::size_t unread_ = 0;  // No two ranges share bytes, which bounds the memory.
  std::vector<SharedLayout> layouts_;
};

}  // namespace
}  // namespace version_2

std::string write_bundle_version_2(const std::vector<ImageData>& images) {
  return version_2::Writer().write(images);
}

std::optional<std::vector<ImageData>> read_bundle_version_2(std::string_view content) {
  try {
    return version_2::Reader().read(content);
  } catch (const version_2::Malformed&) {
  } catch (const nlohmann::json::exception&) {
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
