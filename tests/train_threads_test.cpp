// fit, evaluate, pictures and profiles.

#include "train/fit.hpp"
#include "train/pictures.hpp"
