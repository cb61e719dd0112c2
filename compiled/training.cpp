#include <weft/data/pass_threads.hpp>
#include <weft/train/checkpoint_directory.hpp>
#include <weft/train/fit.hpp>
#include <weft/train/graph_picture.hpp>
#include <weft/train/plan_picture.hpp>

#define WEFT_EXTERN
#include "training.inc"
