#include "support/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace test {
namespace {

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void collect_values(const nlohmann::json& json, const std::string& pointer,
                    std::map<std::string, std::string>& values) {
  values[pointer] = json.dump();
  if (!json.is_structured() || pointer.starts_with("/buffers/")) return;
  for (const auto& item : json.items())
    collect_values(item.value(), pointer + "/" + item.key(), values);
}

}  // namespace

int start(const Words& command, const Words& environment, const std::string& out,
          const std::string& err) {
  auto words = command;
  auto variables = environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string inherited = *entry;
    const auto overrides = [&](const std::string& given) {
      return given.starts_with(inherited.substr(0, inherited.find('=') + 1));
    };
    if (std::none_of(environment.begin(), environment.end(), overrides))
      variables.push_back(inherited);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_NOCTTY, 0);
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, words[0].c_str(), &actions, nullptr, pointers_to(words).data(),
                      pointers_to(variables).data()) == 0);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

int finish(int process) {
  int status = 0;
  REQUIRE(waitpid(process, &status, 0) == process);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::vector<int> workers_of(int parent) {
  std::vector<int> workers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    int process = 0;
    int its_parent = 0;
    std::string name;
    std::string state;
    std::ifstream(entry.path() / "stat") >> process >> name >> state >> its_parent;
    if (name == "(cukiln-worker)" && its_parent == parent) workers.push_back(process);
  }
  return workers;
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (condition()) return true;
    usleep(10'000);
  }
  return false;
}

Outcome run(const Words& command, const Words& environment) {
  const Scratch scratch;
  const int status =
      finish(start(command, environment, scratch.write("out", ""), scratch.write("err", "")));
  return {status, read(scratch.path("out")), read(scratch.path("err"))};
}

std::string cukiln_on_terminal(Words arguments, const Words& environment) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  std::array<char, 4096> text{};
  if (terminal < 0 || unlockpt(terminal) != 0 || ptsname_r(terminal, text.data(), text.size()) != 0)
    skip("this machine has no pseudo-terminals");
  arguments.insert(arguments.begin(), build_path("bin/cukiln"));
  finish(start(arguments, environment, "/dev/null", text.data()));
  const auto size = ::read(terminal, text.data(), text.size());
  close(terminal);
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

Outcome cukiln_command(Words arguments, const Words& environment) {
  arguments.insert(arguments.begin(), build_path("bin/cukiln"));
  return run(arguments, environment);
}

JsonOutcome cukiln_json(Words arguments, const Words& environment) {
  arguments.insert(std::find(arguments.begin(), arguments.end(), "--"), "--json");
  JsonOutcome outcome{cukiln_command(arguments, environment), {}, {}};
  INFO(outcome.out, outcome.err);
  REQUIRE(outcome.out.find('\n') + 1 == outcome.out.size());
  const auto json = nlohmann::json::parse(outcome.out);
  collect_values(json, "", outcome.values);
  for (const auto& entry : json.at("diagnostics")) {
    outcome.diagnostics.push_back(
        {entry.at("severity") == "error" ? cukiln::Severity::error : cukiln::Severity::warning,
         entry.at("code"), entry.at("message"), entry.at("file"), entry.at("line"),
         entry.at("column"), entry.at("notes"), entry.at("fix")});
  }
  return outcome;
}

Refusal JsonOutcome::refusal(int expected_status) const {
  INFO(out);
  CHECK(status == expected_status);
  REQUIRE(!diagnostics.empty());
  return {diagnostics.front()};
}

std::map<std::string, std::vector<double>> parse_buffers(const std::string& json) {
  auto buffers = nlohmann::json::parse(json);
  for (auto& buffer : buffers) {
    for (auto& value : buffer) {
      if (value.is_string()) value = std::stod(value.get<std::string>());  // "nan" or "inf"
    }
  }
  return buffers;
}

Words with_fake_driver(Words settings) {
  settings.push_back("LD_LIBRARY_PATH=" + build_path("tests/fake_driver"));
  return settings;
}

std::string shared_library() {
  auto path = build_path("lib/libcukiln.so");
  if (access(path.c_str(), F_OK) != 0) skip("the library is static");
  return path;
}

std::string nvcc_path() {
  if (std::string_view(NVCC).empty()) skip("nvcc, the oracle of these tests, was not found");
  return NVCC;
}

std::string toolkit_ptx_version() {
  static const auto ptx = compile({"k.cu", "__global__ void k() {}"}).ptx().at(0);
  return ptx.substr(ptx.find(".version ") + 9, 3);
}

std::string nvcc(std::string_view source, const Words& options) {
  const Scratch scratch;
  Words command{nvcc_path(), scratch.write("oracle.cu", source), "-o", scratch.path("oracle")};
  command.insert(command.end(), options.begin(), options.end());
  const auto version = toolkit_ptx_version();
  const auto compresses = [](const std::string& option) { return has(option, "compress"); };
  if (version < "9.0" && std::none_of(options.begin(), options.end(), compresses))
    command.emplace_back("-no-compress");
  const auto outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  auto bytes = read(scratch.path("oracle"));
  for (auto at = bytes.find(".version "); at != std::string::npos;
       at = bytes.find(".version ", at + 1))
    bytes.replace(at + 9, 3, std::min(version, bytes.substr(at + 9, 3)));
  return bytes;
}

Words command_of_case(const std::string& path) {
  const auto text = read(path);
  std::istringstream line(text.substr(text.find(':') + 1, text.find('\n') - text.find(':')));
  Words words{"run", path};
  for (std::string word; line >> word;) words.push_back(word);
  return words;
}

Outcome run_alone(const std::string& test_case, const Words& environment) {
  auto outcome = run({"/proc/self/exe", "--no-skip", "--test-case=" + test_case}, environment);
  INFO(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
  CHECK(has(outcome.out, " 1 passed | 0 failed"));
  return outcome;
}

}  // namespace test
