// Running graphs on one thread. One file, since every file pays for Eigen and Catch2 again.

#include "session/feeds.hpp"
#include "session/forking.hpp"
#include "session/lifetime.hpp"
#include "session/memory.hpp"
#include "session/numerics.hpp"
#include "session/one_view.hpp"
#include "session/variables.hpp"
