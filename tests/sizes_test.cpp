// Variables whose sizes are settled when their Session opens. The same model with static sizes,
// which other tests check against Keras, gives the expected values.

#include "sizes/calls.hpp"
#include "sizes/frozen.hpp"
#include "sizes/layers.hpp"
