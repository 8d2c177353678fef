#include "image/image.hpp"

#include <algorithm>

#include "toolkit/target.hpp"

namespace cukiln::inline CUKILN_RELEASE {

std::string Image::target() const {
  return detail::to_string(detail::Target{data_->architecture, data_->cubin.empty()});
}
const std::string& Image::cubin() const noexcept {
  return data_->cubin;
}
const std::vector<std::string>& Image::ptx() const {
  const auto& checks = data_->checks;
  return checks && !checks->units.empty() ? checks->units : data_->ptx.texts();
}
const std::string& Image::lto_ir() const noexcept {
  return data_->lto_ir;
}
const std::vector<Diagnostic>& Image::warnings() const noexcept {
  return data_->warnings;
}
bool Image::checked() const noexcept {
  return data_->checked;
}

const std::string& Image::log() const noexcept {
  return data_->log;
}
const std::vector<StageTime>& Image::times() const noexcept {
  return data_->times;
}

std::vector<Signature> Image::kernels() const {
  std::vector<Signature> signatures;
  signatures.reserve(data_->kernels.size());
  for (const auto& kernel : data_->kernels) signatures.push_back(kernel.signature);
  return signatures;
}

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

const std::shared_ptr<const ImageData>& shared_data_of(const Image& image) {
  return image.data_;
}

const Recipe* recipe_of(const Image& image) {
  return image.recipe_.get();
}

bool has_writable_variables(const ImageData& image) {
  return std::any_of(image.variables.begin(), image.variables.end(), [](const auto& variable) {
    return variable.writers != ImageVariable::Writers::nobody;
  });
}

}  // namespace cukiln::detail
