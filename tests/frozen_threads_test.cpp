// Frozen models. One file, since every file pays for Eigen and Catch2 again.

#include "frozen/calls.hpp"
#include "frozen/denormals.hpp"
#include "frozen/loading.hpp"
#include "frozen/narrow.hpp"
#include "frozen/preparation.hpp"
#include "frozen/rings.hpp"
#include "frozen/sizes.hpp"
#include "frozen/state.hpp"
#include "frozen/streaming.hpp"
#include "frozen/twins.hpp"
#include "frozen/updates.hpp"
