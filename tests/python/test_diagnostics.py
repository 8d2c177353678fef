import logging
import pickle
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
import support
from support import refusal

import cukiln

LINES = Path(__file__).read_text().split("\n")
SIZE = 4

PLAIN = """
__global__ void k(int* x) {
  *x = missing_a;
}"""

CONTINUED = """\
__global__ void k(int* x) {
  printf("é\\n");
  *x = missing_b;
}"""

RAW = r"""__global__ void k(int* x) { printf("\n");
  *x = missing_c; }"""

FORMATTED = f"""
__global__ void k(int* x) {{
  int some[{SIZE}] = {{}};
  *x = some[{SIZE} - 1] + missing_d;
}}"""

DEDENTED = textwrap.dedent("""
    __global__ void k(int* x) {
      *x = missing_e;
    }""")

JOINED = (
    "__global__ void k(int* x) {\n"  # One line a string.
    "  *x = missing_f;\n"
    "}\n"
)

ONE_LINE = "__global__ void k(int* x) {\n  *x = missing_g;\n}"

AFTER_ANOTHER = support.AXPY + PLAIN


def first_error(engine, text, **options):
    with pytest.raises(cukiln.Error) as caught:
        engine.compile(cukiln.Source("k.cu", text), **options)
    return caught.value.diagnostics[0]


@pytest.mark.parametrize(
    "text",
    [PLAIN, CONTINUED, RAW, FORMATTED, DEDENTED, JOINED, ONE_LINE, AFTER_ANOTHER],
    ids=range(8),
)
def test_a_string_is_blamed_at_its_line_in_the_python_file(engine, text):
    name = re.search(r"missing_\w", text)[0]
    line = next(number for number, content in enumerate(LINES, 1) if name in content)
    error = first_error(engine, text)
    assert (error.file, error.line, error.source_line) == (__file__, line, LINES[line - 1])
    assert name in error.message and error.fix
    assert error.column == (0 if text is FORMATTED else LINES[line - 1].index(name) + 1)


def test_text_that_no_file_has_keeps_its_own_lines(engine):
    error = first_error(
        engine, "\n".join(["", "", "__global__ " + "void", "f()", "{ return" + " +; }"])
    )
    assert (error.file, error.line) == ("k.cu", 5)


def test_a_header_in_a_string_is_blamed_too(engine):
    header = cukiln.Source("part.cuh", "\n__device__ int part() { return absent; }")
    error = first_error(engine, '#include "part.cuh"\n' + PLAIN, headers=[header])
    assert "return absent" in LINES[error.line - 1]


def test_a_fault_is_blamed_in_the_module_that_has_the_string(engine):
    with refusal("out-of-bounds") as caught:
        support.axpy(engine, checked=True)(1.0, np.ones(1, "f4"), np.ones(1, "f4"), 2, threads=2)
    error = caught.value.diagnostics[0]
    assert error.file == support.__file__
    assert "y[i] += a * x[i]" in Path(error.file).read_text().split("\n")[error.line - 1]


def test_a_file_as_windows_saves_it_is_blamed_at_its_line(engine, tmp_path):
    path = tmp_path / "mes noyaux é.cu"
    path.write_bytes(b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode())
    with refusal("compile-error") as caught:
        engine.compile(cukiln.Source.file(path))
    assert caught.value.diagnostics[0][3:5] == (str(path), 3)


def test_an_error_survives_pickling_and_bytes_that_are_no_text(engine):
    with refusal("compile-error") as caught:
        engine.compile(cukiln.Source("k.cu", b"__device__ int y = oops; // \xff"))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.diagnostics, copy.log) == (caught.value.diagnostics, caught.value.log)
    assert "oops" in copy.log


def test_a_fix_names_the_python_keyword(engine):
    with refusal("missing-header", "include_dirs=", "headers="):
        engine.compile(cukiln.Source("k.cu", '#include "absent.cuh"\n' + PLAIN))


def test_warnings_go_through_warnings(engine):
    with pytest.warns(cukiln.KernelWarning, match="unused_one") as caught:
        image = engine.compile(cukiln.Source("k.cu", "__global__ void k() { int unused_one; }"))
    assert caught[0].filename == __file__
    assert caught[0].message.args[0] == image.warnings[0]


def test_the_log_goes_through_logging(engine, caplog, capfd):
    with caplog.at_level(logging.INFO, "cukiln"):
        engine.compile(cukiln.Source("logged.cu", "__global__ void k() {}"))
    assert [(one.name, one.levelname) for one in caplog.records if "logged.cu" in one.message] == [
        ("cukiln", "INFO")
    ]
    assert capfd.readouterr() == ("", "")


def test_a_notebook_shows_the_line_of_the_cell(tmp_path):
    pytest.importorskip("IPython")
    code = r'''
    from IPython.core.interactiveshell import InteractiveShell
    shell = InteractiveShell.instance()
    for cell in (
        'import cukiln\nTEXT = """\n__global__ void k() {\n  oops;\n}"""',
        'cukiln.Compiler().compile(cukiln.Source("k.cu", TEXT), "sm_90")',
    ):
        shell.run_cell(cell, store_history=True)
    '''
    shown = support.run_python(tmp_path, code).stdout
    assert re.search(r"<ipython-input-1-\w+>:4:3", shown) and "fix" in shown and "\x1b[" in shown


@pytest.mark.parametrize("name", ["stack_bytes", "heap_bytes", "printf_bytes"])
def test_a_limit_past_the_devices_is_refused_by_name(name):
    with refusal("invalid-option", name):
        cukiln.Engine("emulator", limits={name: 1 << 60})


def test_an_undefined_result_is_reported_and_names_its_seed():
    engine = cukiln.Engine("emulator", checked=True, seed=41)
    kernel = support.kernel(
        engine,
        """__global__ void k(int* x) { __shared__ int slot[2];
        if (threadIdx.x == 0) slot[x[0]] = 1;
        __syncthreads();
        x[1 + threadIdx.x] = slot[threadIdx.x] + 1; }""",
    )
    with refusal("uninitialized-read", "'slot'", "CUKILN_SEED=41"):
        kernel(np.zeros(3, "i4"), grid=1, block=2)
