#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "compile/tools/precompiled_header.hpp"
#include "service/cache/cache_places.hpp"

namespace cukiln::detail {

struct StoredRecord {
  PreambleRecord record{};
  std::uint64_t size = 0;  ///< Of NVRTC's part of the file. 0 if there is none.
  std::string digest{};
};

/// The precompiled headers on disk. A file has NVRTC's bytes, which it maps from there, then a
/// StoredRecord with a checksum, and then the size of that.
class HeaderFiles {
 public:
  /// Is told of each file before it is read: its path, or nothing if it is not the user's own.
  using Announce = std::function<void(const std::string& path)>;

  /// One that is whole and serves the input. A damaged one is removed.
  std::optional<PrecompiledHeader> find(const CachePlaces& places, const std::string& key,
                                        const NvrtcInput& input, const Announce& announce);
  /// With the record alone, if the file is too large.
  static void store(const CachePlaces& places, const PrivateDirectory& directory,
                    const std::string& key, const PrecompiledHeader& header);

 private:
  struct Verified {
    std::string status;  // It changes with every write.
    std::shared_ptr<const Descriptor> file;
  };

  /// Null if it is damaged. The same file gives the same descriptor.
  std::shared_ptr<const Descriptor> verified(Descriptor file, const StoredRecord& stored);

  std::list<Verified> verified_;  // The last used comes first.
};

}  // namespace cukiln::detail
