// Every op's value and gradient against TensorFlow's or plain loops, and what ops refuse at run
// time.

#include "ops/along_axis.hpp"
#include "ops/elementwise.hpp"
#include "ops/errors.hpp"
#include "ops/fourier.hpp"
#include "ops/half.hpp"
#include "ops/losses.hpp"
#include "ops/print.hpp"
#include "ops/products.hpp"
#include "ops/quantized.hpp"
#include "ops/range.hpp"
#include "ops/reductions.hpp"
#include "ops/selection.hpp"
#include "ops/shapes.hpp"
#include "ops/sizes.hpp"
#include "ops/types.hpp"
