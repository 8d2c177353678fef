#pragma once

#include <span>
#include <string>
#include <string_view>

/// Which header and which name of the standard library is what. Lists have spaces between names.
namespace cukiln::detail {

struct StandardHeader {
  std::string_view names;  ///< One that ends in '*' stands for all that begin so.
  std::string_view parts;  ///< Files of kernel_sources/std/, or headers of the toolkit.
  bool host_only = false;  ///< It is empty: nothing in it works on a device.
};

std::span<const StandardHeader> standard_headers();
const StandardHeader* find_standard_header(std::string_view name);

/// Whether a header is empty here, and has macros that programs test on the host.
bool has_unknown_macros(std::string_view header);
bool may_define_macro(std::string_view header, std::string_view macro);

/// Whether it is one of Thrust's or CUB's that launch kernels. They are long to read, and NVRTC
/// refuses most.
bool is_host_algorithms_header(std::string_view name);
/// Whether thrust::`name` comes from a header that NVRTC takes.
bool is_thrust_name_for_devices(std::string_view name);

/// The header of libcu++ that supplies std::`name`, or nothing.
std::string_view libcudacxx_header_of(std::string_view name);

/// What device code can use in place of a name that only hosts have: "" if there is no such thing.
/// Null for other names.
const char* device_alternative(std::string_view name);

/// Without the "_v" or "_t" of a trait's short form.
std::string_view without_trait_suffix(std::string_view name);

}  // namespace cukiln::detail
