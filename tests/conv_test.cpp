// Convolution, pooling and padding: their kernels, ops and layers.

#include "conv/derivatives.hpp"
#include "conv/kernels.hpp"
#include "conv/layers.hpp"
#include "conv/tensorflow.hpp"
#include "conv/winograd.hpp"
