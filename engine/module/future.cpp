#include "module/future.hpp"

#include "cukiln/reload.hpp"
#include "device/device.hpp"
#include "diagnostics/report.hpp"
#include "platform/duration.hpp"

namespace cukiln::inline CUKILN_RELEASE {

template <class T>
T Future<T>::get() const try {
  return detail::require(pending_, "the future").result.get();
} catch (const std::future_error& error) {
  if (error.code() != std::future_errc::broken_promise) throw;
  detail::fail(detail::code::invalid_handle, "the module went away before its reload ended",
               "keep the module, or one of its kernels, until the outcome is there");
}

template <class T>
bool Future<T>::done(double wait_seconds) const {
  const auto& pending = detail::require(pending_, "the future");
  return pending.result.wait_for(detail::duration_of(wait_seconds)) == std::future_status::ready;
}

template class Future<Image>;
template class Future<Reload>;

}  // namespace cukiln::inline CUKILN_RELEASE
