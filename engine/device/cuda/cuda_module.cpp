#include <map>

#include "compile/explain/back_end.hpp"
#include "compile/request/raw_options.hpp"
#include "device/cuda/cuda_function.hpp"
#include "diagnostics/text.hpp"
#include "image/loadable.hpp"

namespace cukiln::detail::cuda {
namespace {

class CudaModule final : public DeviceModule {
 public:
  CudaModule(std::shared_ptr<CudaDevice> device, CUmod_st* module, Uses::Follow follow)
      : device_(std::move(device)), module_(module), uses_(*device_, follow) {}
  // Its functions stay too, so that a fault can still name them.
  ~CudaModule() override {
    uses_.retire(Retired::Kind::module, 0, 0,
                 [&driver = device_->driver(), module = module_, kept = std::move(functions_)] {
                   driver.cuModuleUnload(module);
                 });
  }

  DeviceFunction& function(const ImageKernel& kernel) override {
    const CudaDevice::Scope scope(*device_);
    const std::lock_guard lock(mutex_);
    return functions_->try_emplace(kernel.signature.symbol, *device_, module_, kernel, uses_)
        .first->second;
  }

  void* variable(const ImageVariable& variable) override {
    const CudaDevice::Scope scope(*device_);
    void* address = nullptr;
    device_->check(
        device_->driver().cuModuleGetGlobal(&address, nullptr, module_, variable.symbol.c_str()),
        "finding a variable");
    return address;
  }

  CUmod_st* handle() const override { return module_; }
  Uses* uses() override { return &uses_; }

 private:
  using Functions = std::map<std::string, CudaFunction>;

  std::shared_ptr<CudaDevice> device_;
  CUmod_st* module_;
  CudaUses uses_;
  std::mutex mutex_;
  std::shared_ptr<Functions> functions_ = std::make_shared<Functions>();
};

/// Loads one image, and has the driver write its reasons to a log.
class Loader {
 public:
  Loader(CudaDevice& device, const ImageData& image)
      : device_(device), driver_(device.driver()), image_(image) {
    add_option(JitOption::error_log, reinterpret_cast<std::uintptr_t>(log_.data()));
    add_option(JitOption::error_log_size, log_.size() - 1);
  }

  CUmod_st* load() {
    if (choose_code(image_, device_.architecture(), driver_.version) == CodeForm::cubin) {
      return load(image_.cubin.data(), std::nullopt);
    }
    for (const auto& option : image_.assembler_options) add_assembler_option(option);
    if (image_.ptx.size() == 1 && image_.device_runtime.empty())
      return load(image_.ptx[0].c_str(), 0);
    return link_and_load();
  }

 private:
  void add_option(JitOption option, std::uintptr_t value) {
    options_.push_back(option);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number in place of a pointer.
    values_.push_back(reinterpret_cast<void*>(value));
  }

  /// The driver's compiler takes few of ptxas's options.
  void add_assembler_option(const std::string& option) {
    const bool is_level = option.starts_with("-O") || is_option(option, {"opt-level"});
    const auto number = parse_unsigned(option.substr(option.find_last_not_of("0123456789") + 1));
    if (number && (is_level || is_option(option, {"maxrregcount"}))) {
      has_assembler_options_ = true;
      return add_option(is_level ? JitOption::optimization_level : JitOption::max_registers,
                        *number);
    }
    fail({.code = code::invalid_option,
          .message = fmt::format("the driver has to compile this code's PTX, and cannot be given "
                                 "the assembler's option '{}'",
                                 option),
          .file = image_.name,
          .notes = {"it does so if there is no machine code for the GPU, and to check a bundle"},
          .fix = fmt::format("compile the source for {}, or leave the option out",
                             device_.info().architecture)});
  }

  /// `unit` is the PTX that line numbers in the log refer to.
  void check(Status status, std::optional<std::size_t> unit) const {
    if (status == success) return;
    const std::string log = log_.data();
    const auto origin =
        unit ? Origin{image_.ptx_names[*unit], image_.ptx[*unit]} : Origin{image_.name};
    auto diagnostics = explain_back_end(parse_log(log), origin, device_.architecture());
    if (!has_error(diagnostics)) {
      auto& refusal = diagnostics.emplace_back(device_.explain(status, "loading the code"));
      if (refusal.code != code::kernel_fault) refusal.file = image_.name;
      refusal.notes.push_back(fmt::format(
          "it was built for {}; the device is {}, with a driver for CUDA {}",
          to_string(image_.architecture), device_.info().architecture, to_string(driver_.version)));
    }
    throw Error(std::move(diagnostics), log);
  }

  CUmod_st* load(const void* code, std::optional<std::size_t> unit) {
    CUmod_st* module = nullptr;
    if ((unit && has_assembler_options_) || driver_.cuModuleLoadData(&module, code) != success) {
      check(driver_.cuModuleLoadDataEx(&module, code, options_.size(), options_.data(),
                                       values_.data()),
            unit);
    }
    return module;
  }

  CUmod_st* link_and_load() {
    CUlinkState_st* state = nullptr;
    check(driver_.cuLinkCreate(options_.size(), options_.data(), values_.data(), &state),
          std::nullopt);
    const std::unique_ptr<CUlinkState_st, decltype(driver_.cuLinkDestroy)> owner(
        state, driver_.cuLinkDestroy);
    for (std::size_t i = 0; i < image_.ptx.size(); ++i) {
      const auto& text = image_.ptx[i];
      check(driver_.cuLinkAddData(state, JitInput::ptx, text.c_str(), text.size() + 1,
                                  image_.ptx_names[i].c_str(), 0, nullptr, nullptr),
            i);
    }
    if (const auto& library = image_.device_runtime; !library.empty()) {
      check(driver_.cuLinkAddData(state, JitInput::library, library.data(), library.size(),
                                  "libcudadevrt.a", 0, nullptr, nullptr),
            std::nullopt);
    }
    void* cubin = nullptr;
    std::size_t size = 0;
    check(driver_.cuLinkComplete(state, &cubin, &size), std::nullopt);
    return load(cubin, std::nullopt);
  }

  CudaDevice& device_;
  const Driver& driver_;
  const ImageData& image_;
  std::array<char, 16384> log_{};
  std::vector<JitOption> options_;
  std::vector<void*> values_;
  bool has_assembler_options_ = false;
};

}  // namespace

std::unique_ptr<DeviceModule> CudaDevice::load(const ImageData& image,
                                               const LoadSettings& settings) {
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  retirement_.settle_modules();  // A load waits for the device in any case.
  const auto load = [&] { return Loader(*this, image).load(); };
  CUmod_st* module = nullptr;
  try {
    module = load();
  } catch (const Error& error) {
    if (error.code() != code::out_of_memory) throw;
    release_memory();
    module = load();
  }
  // A swap has to wait for the work on a module's variables.
  const bool is_followed = settings.replaceable && has_writable_variables(image);
  return std::make_unique<CudaModule>(shared_from_this(), module,
                                      is_followed ? Uses::Follow::always : Uses::Follow::never);
}

}  // namespace cukiln::detail::cuda
