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
  if (spec.scalar != nullptr && spec.scalar != spec.file.scalar) {
    fail_input(fmt::format("{} holds {}, not {}", path, spec.file.scalar->name, spec.scalar->name),
               "leave the prefix out");
  }
  spec.form = Form::file;
  spec.scalar = spec.file.scalar;
}

bool has_cpp_type(const Parameter& parameter) {
  return !parameter.type_name.starts_with('.');
}

/// Whether numbers of type `given` can stand for those of `wanted`, the signature's.
bool suits(const ScalarType& given, const ScalarType* wanted, Type declared) {
  const bool either_sign =
      declared.kind == TypeKind::integer && given.type.kind != TypeKind::floating;
  return wanted == nullptr || wanted == &given || (either_sign && given.type.size == declared.size);
}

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
  const auto& parameter = signature.parameters[position];
  const auto refuse = [&](std::string_view problem, std::string fix) {
    fail_input(fmt::format("argument {} of '{}' is {}, but {}", position, signature.name, spec.text,
                           problem),
               std::move(fix));
  };
  const auto takes = fmt::format("the kernel takes '{}'", parameter.type_name);
  const bool is_pointer = parameter.type.kind == TypeKind::pointer;
  const bool may_be_pointer = !has_cpp_type(parameter) && parameter.type.size == 8 &&
                              parameter.type.kind != TypeKind::floating;
  if (is_pointer && !spec.is_buffer()) refuse(takes, "pass a buffer, such as zeros:N");

  // A list of values also serves for a struct that is passed by value.
  const bool by_value = !spec.is_buffer() || !(is_pointer || may_be_pointer);
  if (by_value && spec.is_buffer() &&
      (spec.form != Form::values || parameter.type.kind != TypeKind::structure)) {
    refuse(takes, "pass a number; for a struct, its members as values:1,2,3");
  }
  const auto declared = by_value ? parameter.type : parameter.pointee;
  const auto* wanted = scalar_in(declared, parameter.type_name);
  if (spec.scalar != nullptr && !suits(*spec.scalar, wanted, declared)) {
    refuse(fmt::format("that is {} and {}", spec.scalar->name, takes),
           fmt::format("pass {}", wanted->name));
  }
  if (spec.scalar == nullptr && by_value && wanted != nullptr &&
      declared.kind != TypeKind::structure)
    return {};

  const auto* scalar = spec.scalar != nullptr ? spec.scalar : wanted;
  // Zeros need no type: a buffer of cuRAND states, for instance, is shown as bytes.
  if (scalar == nullptr && spec.form == Form::zeros && declared.size > 0)
    scalar = scalar_named("u8");
  if (scalar == nullptr) {
    refuse(fmt::format("'{}' does not tell the type of its numbers", parameter.type_name),
           fmt::format("put the type in front: f32:{0}, i32:{0}, u64:{0}, ...", spec.text));
  }
  if (spec.form == Form::file) return {scalar, spec.file.size()};
  if (spec.form == Form::number || spec.form == Form::values) return {scalar, spec.numbers.size()};
  // Without a prefix, N counts the kernel's elements, such as float4.
  const auto lanes = spec.scalar == nullptr ? declared.size / scalar->type.size : 1;
  if (spec.count > (std::size_t{1} << 56) / lanes)
    refuse("that is more than can be addressed", "pass a smaller count");
  return {scalar, spec.count * lanes};
}

std::vector<std::byte> bytes_of(const ArgumentSpec& spec, const ArgumentLayout& layout) {
  if (spec.form == Form::file) return spec.file.bytes;
  const auto& scalar = *layout.scalar;
  std::vector<std::byte> bytes(layout.size * scalar.type.size);
  for (std::size_t i = 0; i < layout.size; ++i) {
    const bool fits =
        scalar.store(spec.form == Form::iota ? Number(std::uint64_t{i}) : spec.numbers[i],
                     &bytes[i * scalar.type.size]);
    if (fits || spec.form == Form::iota) continue;  // Counting wraps around.
    fail_input(fmt::format("value {} of {} does not fit in {}", i, spec.text, scalar.name),
               "pass values of that type");
  }
  return bytes;
}

}  // namespace cukiln::cli
