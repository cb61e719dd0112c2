// Optimizers, schedules and initializers, against Keras.

#include "training/defaults.hpp"
#include "training/fine_tuning.hpp"
#include "training/keras.hpp"
#include "training/random.hpp"
#include "training/variables.hpp"
