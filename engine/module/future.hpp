#pragma once

#include <future>
#include <memory>

#include "cukiln/future.hpp"

namespace cukiln::detail {

/// What a Future holds. The public headers leave out <future> and <chrono>, which would take as
/// long to compile as all the rest.
template <class T>
struct Pending {
  std::shared_future<T> result;

  static Future<T> publish(std::future<T> result) {
    Future<T> future;
    future.pending_ = std::make_shared<const Pending>(Pending{result.share()});
    return future;
  }
};

template <class T>
Future<T> published(std::future<T> result) {
  return Pending<T>::publish(std::move(result));
}

}  // namespace cukiln::detail
