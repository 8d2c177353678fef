import queue

import numpy as np
import pytest

import cukiln

TEXT = "__global__ void k(int* out) { *out = 1; }"


def live(engine, **options):
    return cukiln.Engine(
        "emulator" if engine.device.emulated else 0, reload={"enabled": True, **options}
    )


def result(k):
    out = np.zeros(1, "i4")
    k(out, grid=1, block=1)
    return out[0]


def test_a_kernel_follows_its_file(engine, tmp_path):
    path, outcomes = tmp_path / "k.cu", queue.Queue()
    path.write_text(TEXT)
    k = live(engine, callback=outcomes.put).kernel(cukiln.Source.file(path), "k")
    assert result(k) == 1
    path.write_text(TEXT.replace("1", "2"))
    assert outcomes.get(timeout=60).image is not None
    assert result(k) == 2


def test_a_variable_that_is_an_argument_follows_a_reload(engine):
    text = "__device__ int total; __global__ void k(int* out) { *out += 1; }"
    module = live(engine).module(cukiln.Source("k.cu", text))
    k, total = module.kernel("k"), module.variable("total", "i4")
    k(total, grid=1, block=1)
    assert module.reload(text.replace("1", "10")).get().diagnostics == []
    k(total, grid=1, block=1)
    assert total.get() == 11


def test_a_refused_edit_is_a_warning_and_the_old_code_stays(engine):
    manual = live(engine, manual=True)
    k = manual.kernel(cukiln.Source("k.cu", TEXT), "k")
    with pytest.warns(cukiln.KernelWarning, match="oops"):
        outcome = k.module.reload(TEXT.replace("1", "oops")).get()
        k.module.reload(TEXT.replace("1", "3")).get()
    assert (outcome.image, outcome.diagnostics[0].code, result(k)) == (None, "compile-error", 1)
    assert (manual.apply_reloads(), result(k)) == (1, 3)


def test_a_watch_ends_while_its_callback_needs_the_gil(engine, tmp_path):
    path, outcomes = tmp_path / "k.cu", queue.Queue()
    path.write_text(TEXT)

    def note(outcome):
        outcomes.put(outcome)
        sum(range(3_000_000))

    with engine.watch(cukiln.Source.file(path), note):
        assert outcomes.get(timeout=60).image.kernels[0].name == "k"
