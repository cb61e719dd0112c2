// fit, evaluate, pictures and profiles.

#include "train/evaluation.hpp"
#include "train/fit.hpp"
#include "train/pictures.hpp"
