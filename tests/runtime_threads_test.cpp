// A Session's queues, critical sections and runners.

#include "runtime/fast_path.hpp"
#include "runtime/fifo.hpp"
#include "runtime/kinds.hpp"
#include "runtime/phases.hpp"
#include "runtime/runners.hpp"
#include "runtime/sections.hpp"
#include "runtime/stress.hpp"
