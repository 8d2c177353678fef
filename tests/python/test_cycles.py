"""Objects that own an engine, and whose methods are its callbacks."""

import gc
import queue
import weakref

import numpy as np
import pytest
from support import run_python, wait_until

import cukiln

TEXT = "__device__ int total; __global__ void k(int* out) { *out = 1; }"
SOURCE = cukiln.Source("k.cu", TEXT)


class Owner:
    def __init__(self, device):
        self.engine = cukiln.Engine(device, reload={"enabled": True, "callback": self.hear})

    def hear(self, _):
        return None


def graph_of(engine, source=SOURCE):
    graph, out = engine.graph(), engine.zeros(1, "i4")
    graph.add(engine.kernel(source, "k"), out, grid=1, block=1)
    return graph, out


def tuning_of(engine):
    return cukiln.tune(
        engine,
        SOURCE,
        "k",
        candidates=[{"A": 1}],
        launch=lambda _: {"grid": 1, "block": 1},
        arguments=(np.zeros(1, "i4"),),
    )


def finished(future):
    future.get()
    return future


@pytest.fixture
def device(engine):
    return "emulator" if engine.device.emulated else 0


@pytest.mark.parametrize(
    "make",
    [
        lambda owner: None,
        lambda owner: owner.engine.kernel(SOURCE, "k"),
        lambda owner: owner.engine.kernel(SOURCE, "k").module,
        lambda owner: owner.engine.module(SOURCE).variable("total", "i4"),
        lambda owner: finished(owner.engine.module(SOURCE).reload(TEXT.replace("1", "2"))),
        lambda owner: finished(owner.engine.compile_async(SOURCE, find_header=owner.hear)),
        lambda owner: owner.engine.compile(SOURCE, find_header=owner.hear),
        lambda owner: (owner.engine.zeros(4, "f4"), owner.engine.stream()),
        lambda owner: graph_of(owner.engine),
        lambda owner: tuning_of(owner.engine),
        lambda owner: cukiln.Job(SOURCE, find_header=owner.hear),
        lambda owner: owner.engine.watch(SOURCE, lambda reload: owner.hear(reload)),
    ],
)
def test_an_owner_is_collected_with_all_that_it_has(device, make):
    owner = Owner(device)
    owner.part = make(owner)
    left = weakref.ref(owner)
    del owner
    wait_until(lambda: gc.collect() is not None and left() is None)


@pytest.mark.parametrize(
    "make",
    [
        lambda engine, source: engine.kernel(source, "k"),
        lambda engine, source: engine.module(source),
        lambda engine, source: engine.kernel(source, "k").module,
        graph_of,
    ],
)
def test_a_callback_lives_while_a_kernel_can_run(device, make, tmp_path):
    path, outcomes = tmp_path / "k.cu", queue.Queue()
    path.write_text(TEXT)
    options = {"enabled": True, "callback": lambda outcome: outcomes.put(outcome)}
    kept = make(cukiln.Engine(device, reload=options), cukiln.Source.file(path))
    del options
    gc.collect()
    path.write_text(TEXT.replace("1", "oops"))
    assert "oops" in outcomes.get(timeout=60).diagnostics[0].message
    assert kept


def test_a_job_keeps_its_find_header(engine):
    text = '#include "one.h"\n__global__ void k(int* out) { *out = ONE; }'
    job = cukiln.Job(cukiln.Source("k.cu", text), find_header=lambda _: "#define ONE 1")
    gc.collect()
    assert engine.compile_all([job])[0].kernels[0].name == "k"


def test_an_engine_can_be_collected_on_its_own_thread(tmp_path):
    code = """
        import gc, logging, threading, weakref
        import cukiln

        is_dropped, is_collected = threading.Event(), threading.Event()

        class Collect(logging.Handler):
            def emit(self, record):
                if threading.current_thread() is not threading.main_thread():
                    is_dropped.wait()
                    gc.collect()
                    is_collected.set()

        class Owner:
            def hear(self, _): ...

        gc.disable()
        logging.getLogger("cukiln").addHandler(Collect())
        logging.getLogger("cukiln").setLevel(logging.DEBUG)
        owner = Owner()
        owner.engine = cukiln.Engine("emulator", reload={"enabled": True, "callback": owner.hear})
        owner.module = owner.engine.module(cukiln.Source("k.cu", "__global__ void k() {}"))
        owner.edit = owner.module.reload("__global__ void k() { }")
        left = weakref.ref(owner)
        del owner
        is_dropped.set()
        print(is_collected.wait(30), left())
    """
    done = run_python(tmp_path, code)
    assert (done.stdout, done.stderr, done.returncode) == ("True None\n", "", 0)
