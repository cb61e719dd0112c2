// These depend on the vector unit, so each target compiles them with its own flags.

#include <weft/backend/cpu/gemm.hpp>
#include <weft/backend/cpu/random.hpp>

#define WEFT_EXTERN
#include "kernels.inc"
