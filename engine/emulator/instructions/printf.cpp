#include <cstdio>

#include "diagnostics/text.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Widths and precisions are cut to this, so that a wrong one cannot exhaust the host's memory.
constexpr int widest_field = 1 << 20;
constexpr int most_arguments = 32;

/// One call of printf. Like the driver, it has the host's printf do each conversion, but only from
/// a specification that it has put together itself.
class Printing {
 public:
  Printing(Warp& warp, int lane, std::string_view format, U64 arguments)
      : warp_(warp), lane_(lane), rest_(format), next_argument_(arguments) {}

  std::string run() {
    while (!rest_.empty()) {
      text_ += take_while([](char c) { return c != '%'; });
      if (!rest_.empty()) convert();
    }
    return std::move(text_);
  }
  int arguments_read() const { return arguments_read_; }

 private:
  template <class Predicate>
  std::string_view take_while(const Predicate& predicate) {
    const auto taken =
        rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), predicate) - rest_.begin());
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_among(std::string_view characters) {
    return take_while([characters](char c) { return contains(characters, {&c, 1}); });
  }
  bool take(char c) {
    const bool found = rest_.starts_with(c);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  template <class T>
  T argument() {
    const auto address = round_up(next_argument_, sizeof(T));
    next_argument_ = address + sizeof(T);
    if (++arguments_read_ > most_arguments) {
      fail_in(warp_, lane_,
              {.code = code::kernel_fault,
               .message = fmt::format("a GPU's printf takes at most {} arguments after its format",
                                      most_arguments),
               .fix = "split it into several calls"});
    }
    T value;
    std::memcpy(&value, Accessor(warp_, {.bytes = sizeof(T)}).locate_defined(lane_, address),
                sizeof(T));
    return value;
  }

  int take_number() {
    const int number = take('*') ? argument<int>() : parse_count(take_while(is_digit));
    return std::clamp(number, -widest_field, widest_field);
  }

  template <class T>
  void print(const std::string& specification, int width, int precision, T value) {
    const int size = std::snprintf(nullptr, 0, specification.c_str(), width, precision, value);
    std::string piece(std::max(size, 0), '\0');
    std::snprintf(piece.data(), piece.size() + 1, specification.c_str(), width, precision, value);
    text_ += piece;
  }

  void convert() {
    const auto* start = rest_.data();
    take('%');
    const auto head = fmt::format("%{}*.*", take_among("-+ #0"));
    const int width = take_number();
    const bool takes_precision = rest_.starts_with(".*");
    const int precision = take('.') ? take_number() : -1;
    const auto size = take_among("hlLzjt");
    const auto letter = std::string(rest_.substr(0, 1));
    rest_.remove_prefix(letter.size());
    if (takes_precision || letter == "F" || letter == "n" ||
        !(size.empty() || size == "h" || size == "l" || size == "ll")) {
      fail_in(
          warp_, lane_,
          {.code = code::kernel_fault,
           .message = fmt::format("a GPU's printf lacks '{}', and would misread the arguments",
                                  std::string_view(start, rest_.data())),
           .fix = "use the sizes h, l and ll, a precision in digits, and one of cdiouxXpeEfgGaAs"});
    }
    if (letter.empty() || !contains("%diuoxXcfeEgGaAsp", letter)) {
      text_.append(start, rest_.data());
    } else if (letter == "%") {
      text_ += '%';
    } else if (letter == "c") {
      print(head + "c", width, -1, argument<int>());
    } else if (letter == "p") {
      print(head + "p", width, precision, argument<void*>());
    } else if (letter == "s") {
      const auto address = argument<U64>();
      const auto text =
          address == 0 ? "(null)"
                       : read_string(warp_, lane_, address, precision < 0 ? SIZE_MAX : precision);
      print(head + "s", width, precision, text.c_str());
    } else if (!contains("diuoxX", letter)) {
      print(head + letter, width, precision, argument<double>());
    } else if (size.empty() || size == "h") {
      print(head + std::string(size) + letter, width, precision, argument<int>());
    } else {
      print(head + "ll" + letter, width, precision, argument<long long>());
    }
  }

  Warp& warp_;
  int lane_;
  std::string_view rest_;
  U64 next_argument_;
  int arguments_read_ = 0;
  std::string text_;
};

}  // namespace

// Unlike C's, it returns the number of arguments.
std::uint64_t call_printf(Warp& warp, int lane, std::span<const std::uint64_t> given) {
  if (given[0] == 0) return to_bits(-1);
  const auto format = read_string(warp, lane, given[0]);
  Printing printing(warp, lane, format, given[1]);
  warp.block().grid().machine.printed.append(printing.run());
  return printing.arguments_read();
}

}  // namespace cukiln::detail::emulator
