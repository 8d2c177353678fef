#pragma once

#include "emulator/arithmetic/forms.hpp"
#include "emulator/decode/decoder.hpp"

namespace cukiln::detail::emulator {

/// Says how the undefined bits of an arithmetic instruction's inputs reach its results.
void set_spread(Instruction& instruction, const Form& form, const Decoder& decoder);

}  // namespace cukiln::detail::emulator
