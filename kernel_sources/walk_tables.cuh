// What the host prepares for random_walks.cu. Both include this.
#pragma once

// A place is a row's number, with this bit set if the signs so far multiply to -1.
constexpr unsigned walk_negated = 0x80000000;
constexpr unsigned walk_end = 0x7FFFFFFF;

struct alignas(16) WalkRow {
  unsigned first_slot;
  unsigned slots;
  double term;  // What a visit adds to the score.
};

// Walker's alias method: a row's slots are equally likely, and each is split between two outcomes.
struct alignas(16) WalkSlot {
  unsigned threshold;  // In units of 2^-32.
  unsigned below;
  unsigned above;
};
