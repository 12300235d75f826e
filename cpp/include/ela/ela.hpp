// Includes every public header of the engine.
#pragma once

#include "ela/algorithms/portfolio.hpp"
#include "ela/features/features.hpp"
#include "ela/pareto/archive.hpp"
#include "ela/pareto/attainment.hpp"
#include "ela/pareto/contributions.hpp"
#include "ela/pareto/epsilon.hpp"
#include "ela/pareto/igd_plus.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/load.hpp"
#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/subsets.hpp"
