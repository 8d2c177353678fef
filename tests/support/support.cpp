#include "support/support.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace test {

namespace fs = std::filesystem;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

const Refusal& Refusal::is(std::string_view code) const {
  INFO(cukiln::to_text(diagnostic));
  CHECK(diagnostic.code == std::string(code));
  return *this;
}

const Refusal& Refusal::says(std::string_view phrase) const {
  auto words = diagnostic;
  words.source_line.clear();  // The excerpt would supply phrases that the message lacks.
  INFO(cukiln::to_text(diagnostic), "should say: ", std::string(phrase));
  CHECK(has(cukiln::to_text(words), phrase));
  return *this;
}

const Refusal& Refusal::at(std::string_view file_ending, int line) const {
  INFO(cukiln::to_text(diagnostic));
  CHECK(diagnostic.file.ends_with(file_ending));
  CHECK(diagnostic.line == line);
  return *this;
}

Refusal refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const cukiln::Error& error) {
    return {error.diagnostics().front()};
  }
  return {{.message = "nothing was thrown"}};
}

void skip(std::string_view reason) {
  std::cout << "skipped: " << reason << std::endl;
  std::_Exit(77);
}

Scratch::Scratch() : root_(fs::canonical(fs::temp_directory_path()) / "cukiln tést XXXXXX") {
  REQUIRE(mkdtemp(root_.data()) != nullptr);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

void Scratch::link(const std::string& name, const std::string& target) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  fs::create_symlink(target, path(name));
}

std::string read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE_MESSAGE(file.good(), path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::vector<std::string> files_under(const std::string& directory) {
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string source_path(const std::string& name) {
  return SOURCE_DIR "/" + name;
}
std::string build_path(const std::string& name) {
  return BINARY_DIR "/" + name;
}

cukiln::Image compile(const cukiln::Source& source, const cukiln::Options& options,
                      std::string_view target) {
  static const cukiln::Compiler compiler;
  return compiler.compile(source, target, options);
}

cukiln::Source ptx(std::string_view body, std::string name) {
  return {std::move(name), ".version 8.0\n.target sm_75\n.address_size 64\n" + std::string(body)};
}

cukiln::Engine device(const cukiln::EngineOptions& options) {
  try {
    return cukiln::Engine(options);
  } catch (const cukiln::Error& error) {
    if (error.code() != "no-driver" && error.code() != "no-device") throw;
    skip(error.what());
  }
}

cukiln::Engine gpu() {
  static const auto engine = device({.device = "0"});
  return engine;
}

cukiln::Engine device() {
  // The limit makes a failure out of a hang.
  static const auto engine = device({.launch_timeout_seconds = 300});
  return engine;
}

void* driver_symbol(const char* name) {
  static void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* symbol = dlsym(library, name);
  REQUIRE(symbol != nullptr);
  return symbol;
}

}  // namespace test
