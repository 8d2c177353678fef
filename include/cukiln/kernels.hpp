#pragma once

#include "cukiln/kernels/multiply.hpp"
#include "cukiln/kernels/random.hpp"
#include "cukiln/kernels/random_walks.hpp"
#include "cukiln/kernels/resample.hpp"
#include "cukiln/kernels/scan.hpp"
#include "cukiln/kernels/sum.hpp"
