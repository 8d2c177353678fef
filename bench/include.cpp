// What including cukiln adds to the compile of a host's file: bench_include [COMPILER]
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "measure.hpp"

namespace {

double seconds_to_compile(const std::string& compiler, const std::vector<std::string>& headers) {
  std::vector<std::string> words{compiler, "-std=c++20", "-O2",       "-I",    INCLUDE_DIR,
                                 "-c",     "-o",         "/dev/null", "-xc++", "/dev/null"};
  for (const auto& header : headers) words.insert(words.end(), {"-include", header});
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](auto& word) { return word.data(); });
  return 1e-3 * bench::milliseconds([&] {
           pid_t process = 0;
           int status = 0;
           if (posix_spawnp(&process, pointers[0], nullptr, nullptr, pointers.data(), environ) !=
                   0 ||
               waitpid(process, &status, 0) < 0 || status != 0)
             throw std::runtime_error("cannot compile with " + compiler);
         });
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::vector<std::string>> cases{
      {},
      {"cukiln/cukiln.hpp"},
      {"iostream", "memory", "vector"},
      {"iostream", "memory", "vector", "cukiln/cukiln.hpp"}};
  constexpr int rounds = 7;
  std::vector<std::vector<double>> times(cases.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < cases.size(); ++i)
      times[i].push_back(seconds_to_compile(count > 1 ? words[1] : "c++", cases[i]));
  }
  for (std::size_t i = 0; i < cases.size(); i += 2) {
    const double without = bench::median(times[i]);
    const double with = bench::median(times[i + 1]);
    std::printf("%-36s %.2f s, with cukiln.hpp %.2f s: it adds %.2f s\n",
                i == 0 ? "an empty file" : "<iostream>, <memory> and <vector>", without, with,
                with - without);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
