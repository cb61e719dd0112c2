// Checkpoints and summaries. One file, since every file pays for Eigen and Catch2 again.

#include "checkpoints/atomicity.hpp"
#include "checkpoints/directory.hpp"
#include "checkpoints/format.hpp"
#include "checkpoints/layer_names.hpp"
#include "checkpoints/other_programs.hpp"
#include "checkpoints/pytorch.hpp"
#include "checkpoints/restoring.hpp"
#include "checkpoints/resuming.hpp"
#include "checkpoints/summaries.hpp"
