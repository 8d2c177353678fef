"""The GIL, signals, fork and the exit. Each program runs in a process of its own."""

import pytest
from support import run_python

START = """
    import os, signal, threading, time
    import numpy as np
    import cukiln
    from support import ENDLESS_COMPILE, axpy, kernel
    endless = cukiln.Source("k.cu", ENDLESS_COMPILE)
    SPIN = "__global__ void k(volatile int* x) { while (blockIdx.x == FOR_EVER && *x == 0) {} }"
"""


def output_of(folder, code):
    done = run_python(folder, START + code)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_import_brings_no_framework(tmp_path):
    code = (
        "import cukiln; print({'numpy', 'torch', 'tqdm', 'logging', 'ctypes'} & set(sys.modules))"
    )
    assert run_python(tmp_path, code).stdout == "set()\n"


def test_a_launch_on_an_array_of_pythons_own_needs_no_numpy(tmp_path):
    code = """
    import array, cukiln
    source = cukiln.Source("k.cu", "__global__ void k(long* x) { x[1] = -x[0]; }")
    cukiln.Engine("auto").kernel(source, "k")(x := array.array("l", [7, 0]), grid=1, block=1)
    print(x[1], "numpy" in sys.modules)
    """
    assert run_python(tmp_path, code).stdout == "-7 False\n"


@pytest.mark.parametrize(
    "call",
    [
        "engine.compile(endless)",
        "engine.compile_all([cukiln.Job(endless, defines={'N': n}) for n in range(40)])",
        "cukiln.tune(engine, endless, 'k', candidates=[{}], launch=lambda _: {}, arguments=[])",
        "spin(np.zeros(1, 'i4'), grid=1, block=32)",
        "spin_in_last(np.zeros(1, 'i4'), grid=2000, block=32)",
    ],
)
def test_ctrl_c_ends_a_call_and_another_thread_runs_meanwhile(tmp_path, call):
    code = f"""
    engine = cukiln.Engine("emulator")
    spin, spin_in_last = (kernel(engine, SPIN, defines={{"FOR_EVER": n}}) for n in (0, 1999))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        {call}
    except KeyboardInterrupt:
        y = np.float32([1])
        axpy(engine)(2.0, y, y, 1, threads=1)
        print(y[0])
    """
    assert output_of(tmp_path, code) == "3.0\n"


def test_a_handler_that_returns_ends_nothing_and_cannot_deadlock(tmp_path):
    code = """
    engine = cukiln.Engine("emulator", launch_timeout_seconds=1.5)
    spin, buffers = kernel(engine, SPIN, defines={"FOR_EVER": 0}), [engine.zeros(1, "f4")]
    def handle(*_):
        buffers.clear()
        try:
            engine.synchronize()
        except cukiln.Error as error:
            print("signal handler" in str(error))
    signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    try:
        spin(np.zeros(1, "i4"), grid=1, block=32)
    except cukiln.Error as error:
        print(error.code)
    """
    assert output_of(tmp_path, code) == "True\ntimeout\n"


@pytest.mark.parametrize(
    "work",
    [
        "future = engine.compile_async(endless)",
        "in_thread(lambda: engine.compile(endless))",
        "in_thread(engine.synchronize)",
        "in_thread(lambda: add(1.0, y, y, 1, threads=1))",
        "in_thread(lambda: engine.compile(included, find_header=lambda _: time.sleep(0.01) or ''))",
        "future = engine.compile_async(included, find_header=never_return)",
        "watch = engine.watch(included, never_return)",
        "spin = kernel(cukiln.Engine('emulator'), SPIN, defines={'FOR_EVER': 0}); "
        "in_thread(lambda: spin(np.zeros(1, 'i4'), grid=1, block=32))",
    ],
)
def test_the_interpreter_exits_with_work_in_flight(tmp_path, work):
    code = f"""
    engine, y = cukiln.Engine("auto"), np.float32([0])
    add, included = axpy(engine), cukiln.Source("k.cu", '#include "asked.cuh"')
    def repeat(call):
        while True:
            call()
    def never_return(_):
        repeat(lambda: time.sleep(0.001))
    def in_thread(call):
        threading.Thread(target=repeat, args=[call], daemon=True).start()
    {work}
    time.sleep(0.5)
    print("done")
    """
    assert output_of(tmp_path, code) == "done\n"


def test_an_exit_handler_may_still_compile_and_launch(tmp_path):
    code = """
    import atexit
    def last():
        y = np.float32([1])
        axpy(cukiln.Engine("emulator"))(2.0, y, y, 1, threads=1)
        print(y[0])
    atexit.register(last)
    """
    assert run_python(tmp_path, code + START).stdout == "3.0\n"


def test_threads_share_an_engine(tmp_path):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    engine = cukiln.Engine("auto")
    def work(n):
        y = engine.zeros(8, "f4")
        for _ in range(50):
            axpy(engine)(n, np.ones(8, "f4"), y, 8, threads=8, stream=engine.stream())
        return y.download()[7]
    print(list(ThreadPoolExecutor(8).map(work, range(16))) == list(range(0, 800, 50)))
    """
    assert output_of(tmp_path, code) == "True\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_compiles_and_returns_errors(tmp_path, method):
    code = f"""
    import multiprocessing, warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork beside threads.
    engine = cukiln.Engine("emulator")
    def work(source):
        out = np.zeros(1, "i4")
        engine.kernel(source, "k")(out, grid=1, block=1)
        return int(out[0])
    if __name__ == "__main__":
        text = "__global__ void k(int* x) {{ *x = %s; }}"
        sources = [cukiln.Source("k.cu", text % value) for value in "123z"]
        work(sources[0])
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            print(pool.map(work, sources[:3]))
            try:
                pool.apply(work, sources[3:])
            except cukiln.Error as error:
                print(error.code)
    """
    assert output_of(tmp_path, code) == "[1, 2, 3]\ncompile-error\n"


def test_a_child_of_fork_is_told_that_it_has_no_gpu(gpu, tmp_path):
    code = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    engine = cukiln.Engine(0)
    add, y = axpy(engine), engine.zeros(1, "f4")
    if os.fork() == 0:
        try:
            add(1.0, y, y, 1, threads=1)
        except cukiln.Error as error:
            print(error.code)
        del y, add, engine
    else:
        print(os.wait()[1], y.download()[0])
    """
    assert output_of(tmp_path, code) == "forked-process\n0 0.0\n"
