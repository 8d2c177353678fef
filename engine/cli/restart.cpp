#include "cli/restart.hpp"

#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "cli/status.hpp"

namespace cukiln::cli {

void restart_with(std::vector<std::string> words, std::FILE* out) {
  words.insert(words.begin(), "cukiln");
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  dup2(fileno(out), STDOUT_FILENO);
  execv(std::bit_cast<const char*>(getauxval(AT_EXECFN)), pointers.data());
  std::perror("cukiln: cannot start again");
  std::_Exit(wrong_input);
}

void reap_earlier_workers() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

}  // namespace cukiln::cli
