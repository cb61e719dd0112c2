// The kernels' tests are one translation unit, so that the loops they share compile once.

#include "kernels/gemm.hpp"
#include "kernels/gemv.hpp"
#include "kernels/lanes.hpp"
#include "kernels/maths.hpp"
#include "kernels/microkernel.hpp"
#include "kernels/narrow.hpp"
#include "kernels/permute.hpp"
#include "kernels/random.hpp"
#include "kernels/reduce.hpp"
#include "kernels/softmax.hpp"
#include "support/catch.hpp"
