// Datasets. D1, D2 and so on name TensorFlow's behaviours; a (!) marks one where weft departs from
// it, to be safe.

#include "datasets/batches.hpp"
#include "datasets/errors.hpp"
#include "datasets/order.hpp"
#include "datasets/queues.hpp"
#include "datasets/sources.hpp"
#include "datasets/stages.hpp"
#include "datasets/threads.hpp"
