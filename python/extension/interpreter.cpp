#include "interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "errors.hpp"

namespace cukiln::python {
namespace {

std::atomic<bool> is_exiting{false};
std::atomic<std::thread::id> exiting_thread;
std::atomic<int> threads_taking_gil{0};

using Drops = std::vector<std::shared_ptr<const void>>;
/// Signal handlers run while the engine holds locks. So what they drop must wait for the call's
/// end.
constinit thread_local bool is_in_signal_handler = false;
constinit thread_local Drops* put_off = nullptr;

Drops* left_at_exit = nullptr;

void keep_in(Drops*& drops, std::shared_ptr<const void> object) {
  if (drops == nullptr) drops = new Drops;
  drops->push_back(std::move(object));
}

void run_signal_handlers() {
  if (is_exiting) return;
  try {
    locked([] {
      is_in_signal_handler = true;
      const int status = PyErr_CheckSignals();
      is_in_signal_handler = false;
      if (status != 0) throw nb::python_error();
    });
  } catch (const Error&) {  // The exit has just begun.
  }
}

[[gnu::noinline]] void take_gil_back(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    stop_thread_for_good();
  }
}

void begin_exit() {
  exiting_thread = std::this_thread::get_id();
  is_exiting = true;
  const Unlock unlock;
  while (threads_taking_gil > 0) std::this_thread::yield();
}

}  // namespace

void watch_interpreter() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(&begin_exit));
  pthread_atfork(nullptr, nullptr, [] { threads_taking_gil = 0; });
}

void stop_thread_for_good() {
  for (;;) pause();
}

BriefUnlock::BriefUnlock() {
  if (is_in_signal_handler) {
    refuse("invalid-handle", "a signal handler has called cukiln during another call of cukiln's",
           "raise an exception or set a flag there, and make this call afterwards");
  }
  state_ = PyEval_SaveThread();
}

BriefUnlock::~BriefUnlock() {
  take_gil_back(state_);
}

Unlock::Unlock() : check_(&run_signal_handlers) {}

Unlock::~Unlock() {
  const InterruptCheck none(nullptr);
  delete std::exchange(put_off, nullptr);
}

Lock::Lock() {
  ++threads_taking_gil;
  const bool may_run = !is_exiting || exiting_thread == std::this_thread::get_id();
  if (may_run) state_ = PyGILState_Ensure();
  --threads_taking_gil;
  if (!may_run) refuse("cancelled", "Python is exiting", "wait for the work before the exit");
}

SharedObject share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* shared) {
            try {
              if (!is_exiting) locked([shared] { Py_DECREF(shared); });
            } catch (const Error&) {  // The exit has just begun.
            }
          }};
}

void drop_unlocked(std::shared_ptr<const void> object) noexcept {
  if (is_exiting) {
    // Destroying it could wait for a compile, or for a thread that Python has stopped.
    keep_in(left_at_exit, std::move(object));
  } else if (is_in_signal_handler) {
    keep_in(put_off, std::move(object));
  } else {
    const nb::error_scope keep_pending_exception;
    const BriefUnlock unlock;
    const InterruptCheck none(nullptr);  // A destructor cannot throw.
    object.reset();
  }
}

nb::handle helper(const char* module, const char* name) {
  return nb::module_::import_((std::string(*module == '_' ? "cukiln." : "") + module).c_str())
      .attr(name)
      .ptr();
}

nb::str to_str(std::string_view text) {
  auto* made = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

}  // namespace cukiln::python
