"""The installed package as a whole."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
from support import ROOT

import cukiln


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.fixture
def dist():
    if "CUKILN_DIST" not in os.environ:
        pytest.skip("CUKILN_DIST names no folder with the wheel and the sdist")
    return Path(os.environ["CUKILN_DIST"])


def test_the_examples_run():
    assert run(sys.executable, ROOT / "examples/python/first_program.py") == "[12. 24. 36.]\n"
    lines = run(sys.executable, ROOT / "examples/python/tour.py").splitlines()
    assert lines[:2] == ["(-2.0, -4.0)", "invalid-argument"]
    assert lines[-2:] == ["(-8.5, -10.0)", "3 candidates are right"]


def test_the_command_comes_with_it(tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void k() {}")
    command = shutil.which("cukiln", path=sysconfig.get_path("scripts"))
    assert cukiln.__version__ in run(command, "--version")
    run(command, "compile", "k.cu", "--arch", "sm_90", "-o", "k.cubin", cwd=tmp_path)
    assert (tmp_path / "k.cubin").read_bytes().startswith(b"\x7fELF")


def test_the_wheels_beside_the_package_are_found_with_no_variable(tmp_path):
    shutil.copytree(Path(cukiln.__file__).parent, tmp_path / "site/cukiln")
    (tmp_path / "site/nvidia/cu13/lib").mkdir(parents=True)
    (tmp_path / "site/nvidia/cu13/lib/libnvrtc.so.13").write_text("no library")
    code = "import sys; sys.path.insert(0, 'site'); import cukiln; report = cukiln.doctor()\n"
    code += "print(report.facts, report.diagnostics)"
    assert f"{tmp_path}/site/nvidia/cu13/lib" in run(
        sys.executable, "-c", code, cwd=tmp_path, env={}
    )


def test_the_wheel_needs_only_what_manylinux_has(dist):
    (wheel,) = dist.glob("*.whl")
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert re.search(r'is consistent with the following platform tag: "manylinux_2_\d+', report)
    assert ("abi3" in wheel.name) == (sys.version_info >= (3, 12))


def test_the_sdist_has_all_that_the_build_reads(dist):
    (sdist,) = dist.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    files = [ROOT / "CMakeLists.txt", ROOT / "LICENSE", ROOT / "README.md"]
    for folder in ("cmake", "engine", "include", "kernel_sources", "python"):
        files += [one for one in (ROOT / folder).rglob("*.*") if "__pycache__" not in one.parts]
    assert {str(one.relative_to(ROOT)) for one in files} <= names


def test_each_public_name_has_a_docstring_and_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text() + (ROOT / "docs/python-api.md").read_text()
    for module in (cukiln, cukiln.kernels):
        for name in set(module.__all__) - {"__version__"}:
            assert inspect.getdoc(getattr(module, name)), name
            assert re.search(rf"`(cukiln\.)?{name}\b", manual), name


def test_the_fixture_is_checked_without_a_gpu_and_blames_the_right_test(pytester, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("CUKILN_DEVICE", raising=False)
    pytester.makepyfile("""
        import cukiln

        def test_race(engine):
            source = cukiln.Source("k.cu", "__global__ void k(int* x) { *x = threadIdx.x; }")
            engine.kernel(source, "k")(engine.zeros(1, "i4"), threads=64)

        def test_next(engine):
            assert engine.device.emulated
    """)
    outcome = pytester.runpytest_subprocess()
    outcome.assert_outcomes(failed=1, passed=1)
    outcome.stdout.fnmatch_lines(["*data-race*"])
