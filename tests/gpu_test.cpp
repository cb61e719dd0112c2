// What only a gpu::Session does, on the device that WEFT_DEVICE names. tools/check-gpu runs it.
// The tests tagged [driver] also run on a stand-in for NVIDIA's libraries.

#include "gpu/cache.hpp"
#include "gpu/copies.hpp"
#include "gpu/declarations.hpp"
#include "gpu/failures.hpp"
#include "gpu/kernels.hpp"
#include "gpu/models.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/placement.hpp"
#include "gpu/training.hpp"
