#include "service/workers/header_heap.hpp"

#include "support/support.hpp"

TEST_CASE("the heap for headers reads as the files that are mapped into it") {
  using cukiln::detail::header_heap_bytes;
  constexpr std::size_t piece = 64 << 10;
  constexpr int access = PROT_READ | PROT_WRITE;
  constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  auto* const start = static_cast<char*>(
      mmap(nullptr, header_heap_bytes, PROT_NONE, anonymous | MAP_NORESERVE, -1, 0));
  cukiln::detail::HeaderHeap heap;
  heap.place_at(reinterpret_cast<std::uintptr_t>(start));
  REQUIRE(heap.map(nullptr, header_heap_bytes, access, anonymous, -1, 0) == start);

  const test::Scratch files;
  const cukiln::detail::Descriptor scratch(
      open(files.write("scratch", std::string(piece, '\0')).c_str(), O_RDWR));
  const cukiln::detail::Descriptor header(
      open(files.write("header", std::string(piece, 'h')).c_str(), O_RDONLY));
  const auto first_byte = [&](std::size_t index, const cukiln::detail::Descriptor& file) {
    auto* place = start + index * piece;
    REQUIRE(heap.map(place, piece, access, MAP_PRIVATE | MAP_FIXED, file.number(), 0) == place);
    return std::exchange(*place, 'x');
  };
  for (int compile = 0; compile < 2; ++compile) {
    CHECK(first_byte(0, scratch) == 0);
    CHECK(first_byte(0, scratch) == 0);
    CHECK(first_byte(1, header) == 'h');
    CHECK(first_byte(2, scratch) == 0);
    CHECK(first_byte(0, header) == 'h');
    CHECK(first_byte(1, scratch) == 0);
    REQUIRE(heap.map(start, header_heap_bytes, access, anonymous | MAP_FIXED, -1, 0) == start);
  }
  munmap(start, header_heap_bytes);
}
