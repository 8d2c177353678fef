#pragma once

#include <semaphore.h>

#include <memory>

#include "device/cuda/driver.hpp"

namespace cukiln::detail::cuda {

/// Tells whether a graph of the host's is gone, with all that was made from it and their launches.
///
/// The driver reports that by calling a function on a thread of its own. This one is the C
/// library's, so it is still there after a plug-in that holds cukiln has been unloaded.
class Loan {
 public:
  /// If the driver refuses, the loan is never over.
  Loan(const Driver& driver, CUgraph_st* graph) {
    sem_init(ended_.get(), 0, 0);
    const auto post = reinterpret_cast<void (*)(void*)>(reinterpret_cast<void (*)()>(&sem_post));
    CUuserObject_st* object = nullptr;
    if (driver.cuUserObjectCreate(&object, ended_.get(), post, 1, user_object_no_destructor_sync) ==
            success &&
        driver.cuGraphRetainUserObject(graph, object, 1, 0) == success)
      driver.cuUserObjectRelease(object, 1);
  }

  bool is_over() const { return has_ended(ended_.get()); }

 private:
  static bool has_ended(sem_t* ended) {
    if (sem_trywait(ended) != 0) return false;
    sem_post(ended);
    return true;
  }
  /// One that the driver has yet to write to must stay.
  struct FreeIfOver {
    void operator()(sem_t* ended) const {
      if (has_ended(ended)) delete ended;
    }
  };

  std::unique_ptr<sem_t, FreeIfOver> ended_{new sem_t};
};

}  // namespace cukiln::detail::cuda
