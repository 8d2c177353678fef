// Stands for another version of spdlog in the host: the same names, which cukiln must never call.
#include <cstdlib>

namespace spdlog {
namespace level {
enum level_enum : int {};
}
namespace details {
struct log_msg;
}

class logger {
  void set_level(level::level_enum);
  void log_it_(const details::log_msg&, bool, bool);
  void sink_it_(const details::log_msg&);
};

void logger::set_level(level::level_enum) {
  std::abort();
}
void logger::log_it_(const details::log_msg&, bool, bool) {
  std::abort();
}
void logger::sink_it_(const details::log_msg&) {
  std::abort();
}

}  // namespace spdlog
