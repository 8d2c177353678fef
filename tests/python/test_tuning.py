import io
import sys

import numpy as np
import pytest
from support import refusal

import cukiln

SOURCE = cukiln.Source(
    "add.cu",
    """
struct Step { float by; int n; };
__global__ void add(float* x, Step step) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int i = first; i < first + ITEMS - WRONG && i < step.n; ++i) x[i] += step.by;
}""",
)
CANDIDATES = cukiln.combinations({"ITEMS": [2, 4], "WRONG": [0, 1]})


def tune(engine, folder, x, **options):
    defaults = {
        "candidates": CANDIDATES,
        "launch": lambda candidate: {"threads": 64 // candidate["ITEMS"]},
        "arguments": (x, {"by": 2, "n": 64}),
        "file": folder / "tuning.json",
    }
    return cukiln.tune(engine, SOURCE, "add", **(defaults | options))


def test_combinations_keep_python_values():
    found = cukiln.combinations({"T": [np.float32, "Own"], "N": range(3)}, lambda c: c["N"] != 1)
    assert len(found) == 4 and found[0] == {"T": np.float32, "N": 0}
    with refusal("resource-limit"):
        cukiln.combinations(dict.fromkeys("ABCD", range(100)))


def test_wrong_candidates_are_rejected_and_the_winner_is_stored(engine, tmp_path):
    x, seen = np.ones(64, "f4"), []
    tuning = tune(engine, tmp_path, x, progress=seen.append)
    assert (x == 1).all() and len(seen) == 4
    assert [one.candidate["WRONG"] for one in tuning.ranking] == [0, 0]
    assert [one.diagnostics[0].code for one in tuning.rejected] == ["wrong-output"] * 2
    tuning.kernel(*tuning.arguments, **tuning.launch)
    assert (x == 3).all()
    again = tune(engine, tmp_path, x)
    assert again.from_file and again.best == tuning.best


def test_a_reference_writes_to_the_host_arrays(engine, tmp_path):
    x = np.ones(64, "f4")
    tuning = tune(engine, tmp_path, x, candidates=CANDIDATES[::-1], reference=lambda: x.fill(3))
    assert tuning.best["WRONG"] == 0 and (x == 1).all()


def test_candidates_may_have_their_own_arguments(engine, tmp_path):
    x = engine.zeros(64, "f4")

    def arguments(candidate):
        if candidate["WRONG"]:
            engine.allocate(-1, "f4")
        return x, (2, 64)

    tuning = tune(engine, tmp_path, x, arguments=arguments)
    assert [one.diagnostics[0].code for one in tuning.rejected] == ["invalid-argument"] * 2
    assert tuning.arguments == (x, (2, 64))


def test_an_exception_ends_tuning_and_leaves_the_arrays(engine, tmp_path):
    x = engine.upload(np.ones(64, "f4"))
    with pytest.raises(ZeroDivisionError):
        tune(engine, tmp_path, x, progress=lambda _: 1 / 0)
    assert (x.download() == 1).all()
    with pytest.raises(TypeError, match="must be a function"):
        tune(engine, tmp_path, x, launch={"threads": 64})


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_tuning_shows_a_bar_on_a_terminal_alone(engine, tmp_path, monkeypatch, is_terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(cukiln._tuning, "_SECONDS_BEFORE_BAR", 0)
    tune(engine, tmp_path, np.ones(64, "f4"))
    assert ("4/4" in stderr.getvalue()) == is_terminal


def test_a_bundle_is_tuned_with_a_struct_by_its_members(engine, tmp_path):
    path, x = tmp_path / "add.bundle", np.ones(64, "f4")
    target = engine.device.architecture.replace("sm", "compute")
    cukiln.Compiler().write_bundle(path, SOURCE, [target], defines={"ITEMS": 1, "WRONG": 0})
    tuning = cukiln.tune(
        engine,
        cukiln.Source.file(path),
        "add",
        candidates=[{"BLOCK": 32}, {"BLOCK": 64}],
        launch=lambda candidate: {"threads": 64, "block": candidate["BLOCK"]},
        arguments=(x, {"by": 2, "n": 64}),
    )
    tuning.kernel(*tuning.arguments, **tuning.launch)
    assert len(tuning.ranking) == 2 and (x == 3).all()
