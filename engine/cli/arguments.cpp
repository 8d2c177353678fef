#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "cli/failure.hpp"

namespace cukiln::cli {
namespace {

using Form = ArgumentSpec::Form;

[[noreturn]] void fail_form(const std::string& text) {
  fail_usage(fmt::format("'{}' is not an argument", text),
             "write a number, zeros:N, iota:N, values:1,2,3 or FILE.npy, if need be after a type "
             "such as f32:");
}

void read_file_argument(std::string_view path, ArgumentSpec& spec) {
  const std::string name(path);
  std::ifstream file(name, std::ios::binary);
  if (!file)
    fail_file(name, fmt::format("cannot read the file: {}", std::strerror(errno)),
              "check the path and its permissions");
  spec.file = read_npy(file, name);
  const auto* scalar = spec.file.element.common_scalar();
  if (spec.scalar != nullptr && spec.scalar != scalar) {
    refuse_call(fmt::format("{} holds {}, not {}", path, scalar->name, spec.scalar->name),
                "leave the prefix out");
  }
  spec.form = Form::file;
  spec.scalar = scalar;
}

bool is_zero(const ArgumentSpec& spec) {
  return spec.form == Form::number && spec.text == "0";
}

/// Holds an argument against its parameter.
class ArgumentFit {
 public:
  ArgumentFit(const ArgumentSpec& spec, const Signature& signature, std::size_t position)
      : spec_(spec),
        signature_(signature),
        position_(position),
        parameter_(signature.parameters[position]) {}

  ArgumentLayout layout() const {
    const auto& whole = *parameter_.layout;
    const bool is_pointer = whole.kind == Layout::Kind::pointer;
    // PTX does not tell a pointer from an integer, whatever name its symbol gives the type.
    const bool may_be_pointer = whole.size == 8 && (whole.kind == Layout::Kind::integer ||
                                                    whole.kind == Layout::Kind::unknown);
    if (is_pointer && is_zero(spec_)) return {.is_null = true};
    if (is_pointer && !spec_.is_buffer())
      refuse(takes(), "pass a buffer, such as zeros:N, or 0 for a null pointer");
    if (spec_.is_buffer() && may_be_pointer && !is_pointer) return numbers_in({});
    if (is_pointer) {
      const auto* element = whole.element;
      while (element->kind == Layout::Kind::array) element = element->element;
      return numbers_in(*element);
    }
    // A list of values also serves for a struct that is passed by value.
    const bool is_struct = parameter_.type.kind == TypeKind::structure;
    if (spec_.is_buffer() && (spec_.form != Form::values || !is_struct))
      refuse(takes(), "pass a number; for a struct, its members as values:1,2,3");
    if (spec_.scalar == nullptr && scalar_of(whole) != nullptr &&
        whole.kind != Layout::Kind::floating)
      return {};
    auto result = numbers_in(whole);
    if (result.element.value().size == whole.size &&
        result.size != result.element.value().fields.size())
      refuse_count(result);
    return result;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem, std::string fix) const {
    refuse_call(fmt::format("argument {} of '{}' is {}, but {}", position_, signature_.name,
                            spec_.text, problem),
                std::move(fix));
  }

  [[noreturn]] void refuse_count(const ArgumentLayout& layout) const {
    const auto& element = layout.element.value();
    refuse(fmt::format("that is {} numbers, and a '{}' has {}", layout.size, element.name,
                       element.fields.size()),
           "give a number for each member");
  }

  std::string takes() const { return fmt::format("the kernel takes '{}'", parameter_.type_name); }

  ArgumentLayout numbers_in(const Layout& declared) const {
    auto element = ElementType::of(declared);
    const auto* bytes = scalar_named("u8");
    const bool is_bytes = spec_.scalar == bytes && element && element->common_scalar() == nullptr;
    if (element && !is_bytes) {
      if (spec_.scalar != nullptr) adopt_given_type(*element);
      ArgumentLayout layout{element, count(spec_.scalar == nullptr ? element->fields.size() : 1)};
      if (layout.size % element->fields.size() == 0) return layout;
      // Numbers of one stated type are not misread if some are to spare.
      if (spec_.scalar == nullptr || parameter_.type.kind == TypeKind::structure ||
          layout.size < element->fields.size())
        refuse_count(layout);
      return {ElementType::of(*spec_.scalar), layout.size};
    }
    // Zeros need no type.
    const bool takes_zeros = spec_.form == Form::zeros && declared.size > 0;
    if (spec_.scalar == nullptr && takes_zeros)
      return {ElementType::of(*bytes), count(declared.size)};
    // Of a struct, the members that can be seen must not be misread either.
    const bool has_members =
        declared.kind == Layout::Kind::structure || declared.kind == Layout::Kind::floating;
    if (has_members && spec_.scalar != bytes) {
      refuse(fmt::format("'{}' is not made of plain numbers alone", declared.name),
             "pass zeros:N, or its bytes as u8:values:... or a .npy file of uint8");
    }
    if (spec_.scalar == nullptr) {
      refuse(fmt::format("'{}' does not tell the type of its numbers", parameter_.type_name),
             fmt::format("put the type in front: f32:{0}, i32:{0}, u64:{0}, ...", spec_.text));
    }
    if (has_members && count(1) % declared.size != 0)
      refuse(fmt::format("a '{}' has {} bytes", declared.name, declared.size),
             "pass whole elements");
    return {ElementType::of(*spec_.scalar), count(1)};
  }

  void adopt_given_type(ElementType& element) const {
    const auto& given = *spec_.scalar;
    for (auto& field : element.fields) {
      const bool is_integer = given.type.kind != TypeKind::floating;
      if (field.has_either_sign && is_integer && given.type.size == field.scalar->type.size)
        field.scalar = &given;
      if (field.scalar == &given) continue;
      refuse(fmt::format("that is {} and {}{}", given.name, takes(),
                         field.name.empty() ? ""
                                            : fmt::format(", whose member '{}' is {}", field.name,
                                                          field.scalar->name)),
             element.common_scalar() != nullptr
                 ? fmt::format("pass {}", field.scalar->name)
                 : "leave the type out: each value then has its member's");
    }
    if (spec_.form != Form::file) return;
    const auto lanes = element.fields.size();
    if (spec_.file.is_complex && lanes % 2 != 0) {
      refuse(fmt::format("that is complex and {}", takes()),
             "take a pair such as float2 in the kernel, or save a.real, or both parts with "
             "a.view(a.real.dtype)");
    }
    // Rows of three are not read as fours.
    const auto row =
        spec_.file.shape.size() > 1 && !spec_.file.is_complex ? spec_.file.shape.back() : 1;
    if (row <= 4 && lanes <= 4 && row > 0 && row % lanes != 0 && lanes % row != 0) {
      refuse(fmt::format("its rows have {} numbers, and a '{}' has {}", row, element.name, lanes),
             "give the rows that length, or save a.ravel()");
    }
  }

  /// `each` is how many numbers the N of zeros:N or iota:N stands for.
  std::size_t count(std::size_t each) const {
    if (spec_.form == Form::file) return spec_.file.size();
    if (spec_.form == Form::number || spec_.form == Form::values) return spec_.numbers.size();
    const auto bytes_each = std::max(each, parameter_.pointee.size);
    if (spec_.count > (std::size_t{1} << 56) / bytes_each)
      refuse("that is more than can be addressed", "pass a smaller count");
    return spec_.count * each;
  }

  const ArgumentSpec& spec_;
  const Signature& signature_;
  std::size_t position_;
  const Parameter& parameter_;
};

}  // namespace

ArgumentSpec parse_argument(const std::string& text) {
  ArgumentSpec spec{.text = text};
  std::string_view rest = text;
  const auto take_word = [&rest](std::string_view word) {
    const bool found = rest.starts_with(word) && rest.substr(word.size()).starts_with(':');
    if (found) rest.remove_prefix(word.size() + 1);
    return found;
  };
  const auto first_word = rest.substr(0, rest.find(':'));
  if (const auto* scalar = scalar_named(first_word); scalar != nullptr && take_word(first_word))
    spec.scalar = scalar;
  if (rest.ends_with(".npy")) {
    read_file_argument(rest, spec);
    return spec;
  }

  spec.form = take_word("zeros")    ? Form::zeros
              : take_word("iota")   ? Form::iota
              : take_word("values") ? Form::values
                                    : Form::number;
  refuse_thousands(rest, text);
  for (bool more = true; more;) {
    const auto comma = spec.form == Form::values ? rest.find(',') : std::string_view::npos;
    const auto number = parse_number(rest.substr(0, comma));
    if (!number) fail_form(text);
    spec.numbers.push_back(*number);
    more = comma != std::string_view::npos;
    rest.remove_prefix(more ? comma + 1 : 0);
  }
  if (spec.form == Form::zeros || spec.form == Form::iota) {
    const auto* count = std::get_if<std::uint64_t>(spec.numbers.data());
    if (count == nullptr || *count >> 48 != 0) fail_form(text);
    spec.count = *count;
  }
  return spec;
}

ArgumentLayout layout_for(const ArgumentSpec& spec, const Signature& signature,
                          std::size_t position) {
  return ArgumentFit(spec, signature, position).layout();
}

std::vector<std::byte> bytes_of(const ArgumentSpec& spec, const ArgumentLayout& layout) {
  const auto& element = layout.element.value();
  const auto size = element.bytes_for(layout.size);
  if (spec.form == Form::file && size == spec.file.bytes.size()) return spec.file.bytes;
  std::vector<std::byte> bytes(size);
  for (std::size_t i = 0; i < layout.size; ++i) {
    const auto& scalar = element.scalar_at(i);
    auto* const place = &bytes[element.offset_of(i)];
    if (spec.form == Form::file) {
      std::memcpy(place, &spec.file.bytes[i * scalar.type.size], scalar.type.size);
    } else if (spec.form == Form::iota) {
      scalar.store(std::uint64_t{i}, place);  // Counting wraps around.
    } else if (!scalar.store(spec.numbers[i], place)) {
      refuse_call(fmt::format("value {} of {} does not fit in {}", i, spec.text, scalar.name),
                  "pass values of that type");
    }
  }
  return bytes;
}

}  // namespace cukiln::cli
