"""Uses the example's binding on cukiln's own memory, which needs neither PyTorch nor a GPU."""

import sys
from ctypes import byref, c_float, c_int32, c_size_t, c_void_p

from cukiln_ctypes import ELEMENTS, Engine, Error

engine = Engine(sys.argv[1])
TEXT = "__global__ void ramp(float* x, float a, int n) { int i = threadIdx.x; if (i < n) x[i] = a * i; }"
ramp = engine.kernel("ramp é.cu", TEXT, "ramp")
buffer = engine.make("buffer", "buffer_create", engine.handle, c_int32(ELEMENTS["float32"]), c_size_t(3))
address = c_void_p()
engine.call("buffer_data", buffer, byref(address))
engine.launch(ramp, 3, [engine.pointer(address.value, "float32"), 1.5, 3])
values = (c_float * 3)()
engine.call("buffer_download", buffer, c_size_t(0), c_size_t(3), values)
print(list(values))

for attempt in (lambda: engine.launch(ramp, 3, [engine.pointer(address.value, "int32"), 1.5, 3]),
                lambda: engine.launch(ramp, 3, [engine.pointer(address.value, "bfloat16"), 1.5, 3]),
                lambda: engine.pointer(address.value, "float128"),
                lambda: engine.kernel("bad é.cu", "\noops", "k")):
    try:
        attempt()
    except Error as error:
        print(str(error).partition("]")[0])
