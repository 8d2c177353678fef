#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/scan/outline.hpp"

/// What nvcc and NVRTC read differently, and how to write it so that NVRTC reads it as nvcc does.
namespace cukiln::detail {

class TokenEdits;
class SourceFiles;
struct Preprocessed;

struct Respelling {
  std::string_view token;  ///< It points into the source.
  std::string text;
};

/// Those that need no preprocessing. One that is for the preprocessor's input leaves out what
/// `respell` will do.
std::vector<Respelling> respellings_of(const Outline& outline, bool for_preprocessor);

/// Whether a program may hold a difference that only its preprocessed code shows.
bool dialect_needs_preprocessing(const SourceFiles& program);
/// Whether a syntax error may be one that `respell` ends.
bool may_use_gnu_syntax(const SourceFiles& program);
void respell(const Preprocessed& code, TokenEdits& edits);

}  // namespace cukiln::detail
