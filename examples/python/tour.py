"""Structs, variables, an error, a graph and tuning, on a GPU or on the emulator."""

from dataclasses import dataclass

import numpy as np

import cukiln

TEXT = """
#ifndef ITEMS
#define ITEMS 1
#endif
struct Particle { float x, v; };
struct Step { float dt; int count; };
__constant__ float gravity;

__global__ void fall(Step step, Particle* particles) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
  for (int i = first; i < first + ITEMS && i < step.count; ++i)
    particles[i].x += step.dt * (particles[i].v += step.dt * gravity);
}"""


@dataclass
class Step:
    dt: float
    count: int


engine = cukiln.Engine("auto")
source = cukiln.Source("fall.cu", TEXT)
module = engine.module(source)
module.variable("gravity", np.float32).set(-8.0)
fall = module.kernel("fall")

particles = np.zeros(1000, dtype=[("x", np.float32), ("v", np.float32)])
fall(Step(dt=0.5, count=1000), particles, threads=1000)
print(particles[0])

try:
    fall(Step(dt=0.5, count=2**40), particles, threads=1000)
except cukiln.Error as error:
    print(error.code, error.diagnostics[0].message, error.diagnostics[0].fix, sep="\n")

on_device = engine.upload(particles)
graph = engine.graph()
node = graph.add(fall, Step(0.5, 1000), on_device, threads=1000)
graph.launch()
graph.set_argument(node, 0, Step(0.25, 1000))
graph.launch()
print(on_device.download()[0])

tuning = cukiln.tune(
    engine,
    source,
    "fall",
    candidates=cukiln.combinations({"ITEMS": [1, 2, 4]}),
    launch=lambda candidate: {"threads": 1000 // candidate["ITEMS"]},
    arguments=(Step(0.5, 1000), particles),
)
tuning.kernel(*tuning.arguments, **tuning.launch)
print(len(tuning.ranking), "candidates are right")
