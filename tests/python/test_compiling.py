import gc
import pickle

import numpy as np
import pytest
from support import AXPY, ENDLESS_COMPILE, kernel, refusal

import cukiln

SOURCE = cukiln.Source("axpy.cu", AXPY)


@pytest.mark.parametrize(
    ("value", "type_name"),
    [
        (True, "bool"),
        (-(2**31), "int"),
        (2**31, "long long"),
        (2**63, "unsigned long long"),
        (0.1, "double"),
        (np.float32(0.1), "float"),
        (np.uint32(7), "unsigned"),
        (np.int8(-3), "int"),
    ],
)
def test_a_define_keeps_its_type_and_value(engine, value, type_name):
    text = f"""#include <type_traits>
    static_assert(std::is_same<decltype(VALUE), {type_name}>::value);
    __global__ void k(double* out) {{ *out = VALUE; }}"""
    out = np.zeros(1)
    kernel(engine, text, defines={"VALUE": value})(out, grid=1, block=1)
    assert out[0] == float(value)


def test_an_instance_is_spelt_from_dtypes_and_numbers():
    assert (
        cukiln.instance("blur", np.float32, np.dtype("u2"), 3, "Tag")
        == "blur<float, unsigned short, 3, Tag>"
    )
    for wrong in (2**64, None, [1], np.ones(2), np.dtype("c8"), dict):
        with refusal("invalid-argument", "no constant"):
            cukiln.instance("blur", wrong)


def test_headers_come_from_memory_folders_and_a_callback(engine, tmp_path):
    (tmp_path / "b.cuh").write_text("#define B 20")
    text = """#include "a.cuh"
    #include "b.cuh"
    #include "c.cuh"
    __device__ int linked();
    __global__ void k(int* out) { *out = A + B + C + linked(); }"""
    out = np.zeros(1, "i4")
    kernel(
        engine,
        text,
        headers=[cukiln.Source("a.cuh", "#define A 1")],
        include_dirs=[tmp_path],
        find_header={"c.cuh": "#define C 300"}.get,
        link=[cukiln.Source("other.cu", "__device__ int linked() { return 4000; }")],
    )(out, grid=1, block=1)
    assert out[0] == 4321


def test_what_a_callback_raises_comes_back(engine):
    def find(name):
        raise LookupError(name)

    source = cukiln.Source("k.cu", '#include "raised.cuh"')
    with pytest.raises(LookupError, match="raised.cuh"):
        engine.compile(source, find_header=find)
    with pytest.raises(LookupError, match="raised.cuh"):
        engine.compile_async(source, find_header=find).get()


@pytest.mark.parametrize(
    "options",
    [
        {"fastmath": True},
        {"lto": "yes"},
        {"nvrtc_options": "-G"},
        {"defines": ["A"]},
        {"link": [AXPY]},
    ],
)
def test_a_wrong_keyword_is_a_type_error(engine, options):
    with pytest.raises(TypeError):
        engine.compile(SOURCE, **options)


def test_a_compiler_needs_no_device_and_tells_what_it_made(tmp_path):
    cache = {"directory": tmp_path / "cache"}
    compiler = cukiln.Compiler(cache=cache)
    image = compiler.compile(SOURCE, "sm_80", kernels=["axpy<double>"])
    assert (image.target, image.cubin[:4], image.cache) == ("sm_80", b"\x7fELF", "miss")
    assert ".target sm_80" in image.ptx[0] and "compile" in dict(image.times)
    (signature,) = image.kernels
    assert [one.read_only for one in signature.parameters] == [False, True, False, False]
    assert signature.parameters[1].layout.element.format == "f64"
    assert (
        cukiln.Compiler(cache=cache).compile(SOURCE, "sm_80", kernels=["axpy<double>"]).cache
        == "hit"
    )
    assert (compiler.cache_counts().misses, cukiln.cache_info(**cache).entries) == (1, 1)
    assert cukiln.cache_misses("axpy.cu", **cache)[0].target == "sm_80"
    assert (cukiln.clear_cache(**cache).entries, cukiln.cache_info(**cache).entries) == (1, 0)


def test_a_recorded_list_warms_a_cache(tmp_path):
    cukiln.Compiler(cache={"record": tmp_path / "list"}).compile(
        SOURCE, "sm_80", kernels=["axpy<int>"]
    )
    assert cukiln.warm_cache(tmp_path / "list", cache={"directory": tmp_path / "new"}).misses == 1


def test_a_batch_has_the_errors_of_all_its_jobs(engine):
    good = [cukiln.Job(SOURCE, kernels=[f"axpy<{name}>"]) for name in ("int", "float")]
    assert [one.kernels[0].name for one in engine.compile_all(good)] == ["axpy<int>", "axpy<float>"]
    bad = [
        cukiln.Job(cukiln.Source("k.cu", f"__device__ int x = {name};")) for name in ("one", "two")
    ]
    with refusal("compile-error", '"one"', '"two"'):
        engine.compile_all(good + bad)
    ((other, modules),) = cukiln.prepare_devices(good, "emulator:sm_80")
    assert (other.device.architecture, len(modules)) == ("sm_80", 2)


def test_a_future_is_cancelled_and_outlives_its_compiler():
    future = cukiln.Compiler().compile_async(cukiln.Source("k.cu", ENDLESS_COMPILE), "sm_90")
    gc.collect()
    assert not future.done(0.1) and future.cancel()
    with refusal("cancelled"):
        future.get()


def test_a_bundle_runs_without_a_toolkit(engine, tmp_path):
    path = tmp_path / "axpy é.cukiln"
    cukiln.Compiler().write_bundle(path, SOURCE, ["sm_90"], kernels=["axpy<float>"])
    bare = cukiln.Engine("emulator" if engine.device.emulated else 0, toolkit_dir=tmp_path)
    y = np.float32([1])
    bare.kernel(pickle.loads(pickle.dumps(cukiln.Source.file(path))), "axpy<float>")(
        2.0, y, y, 1, threads=1
    )
    assert y[0] == 3


def test_the_doctor_finds_the_toolkit():
    assert "libnvrtc" in dict(cukiln.doctor().facts)["NVRTC"]
