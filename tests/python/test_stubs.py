"""What a type checker is told agrees with what the package does."""

import subprocess
import sys

import numpy as np
import pytest
from support import AXPY, axpy

import cukiln
import cukiln.typing as annotations

SOURCE = cukiln.Source("axpy.cu", AXPY)
WRONG = {"wrong": 1}


def tune(engine):
    cukiln.tune(engine, SOURCE, "axpy", candidates=[], launch=dict, arguments=[], **WRONG)


@pytest.mark.parametrize(
    ("group", "call"),
    [
        ("Launch", lambda engine: axpy(engine)(**WRONG)),
        ("Options", lambda engine: engine.compile(SOURCE, **WRONG)),
        ("CacheOptions", lambda _: cukiln.cache_info(**WRONG)),
        ("WorkerOptions", lambda _: cukiln.Compiler(workers=WRONG)),
        ("ReloadOptions", lambda _: cukiln.Engine(reload=WRONG)),
        ("CompilerOptions", lambda _: cukiln.Compiler(**WRONG)),
        ("EngineOptions", lambda _: cukiln.Engine(**WRONG)),
        ("TextureOptions", lambda engine: engine.texture(np.ones(1, "f4"), **WRONG)),
        ("TensorMapOptions", lambda engine: engine.tensor_map(np.ones(1, "f4"), **WRONG)),
        ("TuneOptions", tune),
    ],
)
def test_a_group_of_keywords_has_those_that_are_read(engine, group, call):
    with pytest.raises(TypeError, match="'wrong' is no option") as caught:
        call(engine)
    read = set(str(caught.value).partition("which has: ")[2].split(", "))
    named = {"candidates", "launch", "arguments", "progress"} if group == "TuneOptions" else set()
    assert read - named == set(getattr(annotations, group).__annotations__)


def test_mypy_finds_each_mistake_and_no_more(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text("""
import cukiln
engine = cukiln.Engine(0, cache={"directory": "here"})
kernel = engine.kernel(cukiln.Source("k.cu", ""), "k", defines={"N": 1})
kernel(1, engine.zeros((2, 3), "f4"), threads=(4, 4))
registers: int = kernel.resources.registers
kernel(1, treads=4)  # type: ignore[call-arg]
engine.kernel("k.cu", "k")  # type: ignore[arg-type]
engine.compile(cukiln.Source.file("k.cu"), lto="yes")  # type: ignore[arg-type]
name: int = engine.device.name  # type: ignore[assignment]
""")
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
