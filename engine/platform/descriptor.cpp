#include "platform/descriptor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace cukiln::detail {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::memory_file() {
  return Descriptor(memfd_create("cukiln", MFD_CLOEXEC));
}

std::string Descriptor::path() const {
  return "/proc/self/fd/" + std::to_string(number_);
}

std::size_t Descriptor::size() const {
  struct stat status {};
  return fstat(number_, &status) == 0 ? status.st_size : 0;
}

std::string Descriptor::version() const {
  struct stat status {};
  fstat(number_, &status);
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::string Descriptor::read(std::size_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const auto got = pread(number_, bytes.data() + done, count - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    done += got;
  }
  bytes.resize(done);
  return bytes;
}

bool Descriptor::write(std::string_view bytes) const {
  if (bytes.size() > file_size_limit()) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const auto put = ::write(number_, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return false;
    if (put > 0) bytes.remove_prefix(put);
  }
  return true;
}

bool Descriptor::clear() const {
  return ftruncate(number_, 0) == 0;
}

Descriptor above_standard_streams(Descriptor descriptor) {
  if (!descriptor || descriptor.number() > STDERR_FILENO) return descriptor;
  return Descriptor(fcntl(descriptor.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

std::size_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace cukiln::detail
