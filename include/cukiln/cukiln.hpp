#pragma once

#include "cukiln/compiler.hpp"
#include "cukiln/diagnostic.hpp"
#include "cukiln/doctor.hpp"
#include "cukiln/engine.hpp"
#include "cukiln/interrupt.hpp"
#include "cukiln/prepare.hpp"
#include "cukiln/tune.hpp"
