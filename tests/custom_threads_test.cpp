// Custom ops, stateful ops and host ops, written as a user writes them.

#include "custom/blocking.hpp"
#include "custom/elementwise.hpp"
#include "custom/host.hpp"
#include "custom/kernels.hpp"
#include "custom/state.hpp"
