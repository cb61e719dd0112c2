// Building graphs and planning them. One file, since every file pays for Eigen and Catch2 again.

#include "graph/in_place.hpp"
#include "graph/layers.hpp"
#include "graph/nodes.hpp"
#include "graph/plan.hpp"
#include "graph/random_programs.hpp"
#include "graph/tensor.hpp"
