#pragma once

#include <span>

#include "arrays.hpp"

/// Keeps the memory of other frameworks' arrays until the work on it has ended.
namespace cukiln::python {

/// After work on them has been queued in `stream`. There are at most `short_list_size`.
void keep_until_done(const Held<Engine>& engine, std::span<const Array> arrays, StreamRef stream);
/// The same for any object that keeps memory.
void keep_until_done(const Held<Engine>& engine, nb::handle object, StreamRef stream);

/// A thread does this by itself a little later.
void release_finished_arrays();

}  // namespace cukiln::python
