#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace cukiln::detail {

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  /// A file with no name, which goes with its last descriptor however the process ends.
  static Descriptor memory_file();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  /// Forgets it without closing it.
  void release() { number_ = -1; }
  /// A path that opens the same file, for a library that takes only paths.
  std::string path() const;

  std::size_t size() const;
  /// Differs between files, and changes with every write.
  std::string version() const;
  /// As much of this part of the file as can be read.
  std::string read(std::size_t offset, std::size_t count) const;
  /// Sets errno if it fails.
  bool write(std::string_view bytes) const;
  bool clear() const;

 private:
  int number_;
};

/// A host may have closed its standard streams, whose numbers a child needs for others.
Descriptor above_standard_streams(Descriptor descriptor);

/// What `ulimit -f` allows. A write beyond it would end the process with SIGXFSZ.
std::size_t file_size_limit();

}  // namespace cukiln::detail
