// Queues, coordinators and locks without a graph. Q1, C1, L1 and so on name TensorFlow's
// behaviours; a (!) marks one where weft departs from it, to be safe.

#include "sync/coordinator.hpp"
#include "sync/critical_section.hpp"
#include "sync/elements.hpp"
#include "sync/fast_path.hpp"
#include "sync/fifo_queue.hpp"
#include "sync/histories.hpp"
#include "sync/ordered_queues.hpp"
#include "sync/stress.hpp"
#include "sync/wait.hpp"
