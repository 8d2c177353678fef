import numpy as np
import pytest
from support import kernel, refusal

from cukiln import kernels


@pytest.mark.parametrize("dtype", ["f4", "i8"])
def test_sums_and_scans_are_numpys(engine, dtype):
    values, out = (np.arange(3000) % 7).astype(dtype), np.zeros(3000, dtype)
    total = kernels.Sum(engine, dtype)
    assert total(values) == values.sum()
    total(values, out[:1])
    assert out[0] == values.sum()
    scan = kernels.Scan(engine, dtype)
    scan.exclusive(values, out)
    assert (out == values.cumsum() - values).all()
    scan.inclusive(values, values)
    assert (values[:-1] == out[1:]).all()
    with refusal("invalid-argument", "'uint32'"):
        total(values.astype("u4"))


def test_a_type_without_a_kernel_is_refused(engine):
    with refusal("invalid-argument", "'float16'"):
        kernels.Sum(engine, "f2")


def test_random_fills_and_states_are_curands(engine):
    text = """#include <curand_kernel.h>
    __global__ void k(curandStatePhilox4_32_10_t* states, float* out) {
      curandStatePhilox4_32_10_t own;
      curand_init(5, 0, 0, &own);
      for (int i = 0; i < 4; ++i)
        out[i] = curand_uniform(&own), out[4 + i] = curand_uniform(states);
    }"""
    theirs, ours, many = np.zeros(8, "f4"), np.zeros(4, "f4"), np.zeros(4000, "f4")
    kernel(engine, text)(kernels.random_states(engine, 1, seed=5), theirs, grid=1, block=1)
    random = kernels.Random(engine, np.float32)
    random.uniform(ours, seed=5)
    assert list(theirs) == 2 * list(ours)
    random.normal(many, 10, 2)
    assert many.mean() == pytest.approx(10, abs=0.2) and many.std() == pytest.approx(2, abs=0.2)


def test_wide_products_are_pythons(engine):
    a, b, out = 3**80, 7**45, np.zeros(8, "u4")
    limbs = [np.frombuffer(one.to_bytes(16, "little"), "u4") for one in (a, b)]
    kernels.Multiplier(engine, 128)(*limbs, out)
    assert int.from_bytes(out.tobytes(), "little") == a * b


def test_an_image_is_mirrored(engine):
    image, out = np.arange(8, dtype="f4").reshape(2, 4), np.zeros((2, 4), "f4")
    kernels.Resampler(engine, image)(out, 4, 2, (-1, 0, 1, 0, 1, 0))
    assert (out == image[:, ::-1]).all()


def test_the_solver_agrees_with_numpy(engine):
    solution = kernels.RandomWalkSolver(engine, [0, 2, 4], [0, 1, 0, 1], [4, -1, -1, 3]).solve(
        [1, 2]
    )
    exact = np.linalg.solve([[4, -1], [-1, 3]], [1, 2])
    assert (abs(solution.values - exact) < 5 * solution.standard_errors).all()
    with refusal("invalid-argument", "columns"):
        kernels.RandomWalkSolver(engine, [0, 1], [2**32], [1])
