#include "platform/digest.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "diagnostics/text.hpp"
#include "platform/resources.hpp"
#include "platform/thread_pool.hpp"

namespace cukiln::detail {

std::string digest_of(std::string_view bytes) {
  const auto hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_of_file(const Descriptor& file, std::size_t size) {
  constexpr std::size_t piece_bytes = 256 << 10;  // It stays in the processor's cache.
  std::vector<std::string> pieces((size + piece_bytes - 1) / piece_bytes);
  const std::size_t parts = std::min(usable_cores(), 8U);
  {
    ThreadPool threads;
    for (std::size_t part = 0; part < parts; ++part) {
      const auto task = [&, part] {
        for (auto i = pieces.size() * part / parts; i < pieces.size() * (part + 1) / parts; ++i)
          pieces[i] =
              digest_of(file.read(i * piece_bytes, std::min(piece_bytes, size - i * piece_bytes)));
      };
      threads.add(task, parts);
    }
  }
  return digest_of(join(pieces));
}

}  // namespace cukiln::detail
