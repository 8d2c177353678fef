# Run as a script, writes to OUTPUT a header with a digest of FILES. Those are the sources of all
# that leads to an image, so two builds with one digest compile alike and store alike.
foreach(file IN LISTS FILES)
  file(SHA256 "${file}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 id "${digests}")
file(WRITE "${OUTPUT}" "#pragma once\n\n#define CUKILN_SOURCE_DIGEST \"${id}\"\n")
