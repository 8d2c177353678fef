#include <sys/stat.h>
#include <unistd.h>

#include "cukiln/source.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"

namespace cukiln::detail {

std::string embedded_directory(const void* anchor, const std::string& marker) {
  for (auto directory = directory_holding(anchor); !directory.empty();) {
    const auto path = directory + "/" + marker;
    // Anyone may write to some directories above a program, such as /tmp.
    if (struct stat status{}; stat(path.c_str(), &status) == 0 && status.st_uid == geteuid())
      return read_head(path, 4096);
    directory = directory == "/" ? "" : directory_of(directory);
  }
  return {};
}

}  // namespace cukiln::detail
