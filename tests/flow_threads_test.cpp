// cond, while_loop and scan. Their gradients also pass the finite differences in gradients_test.

#include "flow/cond.hpp"
#include "flow/draws.hpp"
#include "flow/interruption.hpp"
#include "flow/loops.hpp"
