#pragma once

// What a deployed model needs: graphs, ops, layers and `Frozen`. It builds with -fno-exceptions and
// -fno-rtti, and uses no thread or file.

// As in weft.hpp: GCC takes a user's later globals for shadowed by locals in templates.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/autodiff/gradient.hpp>
#include <weft/autodiff/jvp.hpp>
#include <weft/core/tensor.hpp>
#include <weft/flow/cond.hpp>
#include <weft/flow/jacobian.hpp>
#include <weft/flow/scan.hpp>
#include <weft/flow/vmap.hpp>
#include <weft/flow/while_loop.hpp>
#include <weft/frozen/frozen.hpp>
#include <weft/frozen/static_model.hpp>
#include <weft/graph/after.hpp>
#include <weft/graph/assign.hpp>
#include <weft/graph/constant.hpp>
#include <weft/graph/group.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/graph/variable.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/nn/attention.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/diagnostics.hpp>
#include <weft/nn/dropout.hpp>
#include <weft/nn/embedding.hpp>
#include <weft/nn/initializers.hpp>
#include <weft/nn/losses.hpp>
#include <weft/nn/non_trainable.hpp>
#include <weft/nn/normalization.hpp>
#include <weft/nn/orthogonal.hpp>
#include <weft/nn/pad.hpp>
#include <weft/nn/pool.hpp>
#include <weft/nn/recurrent.hpp>
#include <weft/nn/scope.hpp>
#include <weft/nn/sequential.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/argmax.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/attention.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/conv.hpp>
#include <weft/ops/cross_entropy.hpp>
#include <weft/ops/cumulative.hpp>
#include <weft/ops/custom.hpp>
#include <weft/ops/dynamic_slice.hpp>
#include <weft/ops/einsum.hpp>
#include <weft/ops/ensure.hpp>
#include <weft/ops/extent.hpp>
#include <weft/ops/fourier.hpp>
#include <weft/ops/gates.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/half_precision.hpp>
#include <weft/ops/linear_algebra.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/narrow_matrix.hpp>
#include <weft/ops/non_max_suppression.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/pool.hpp>
#include <weft/ops/print.hpp>
#include <weft/ops/quantized.hpp>
#include <weft/ops/random.hpp>
#include <weft/ops/ranking.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/remainder.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/scatter.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/standardize.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/ops/trees.hpp>
#include <weft/ops/trigonometry.hpp>

// The last of the kernels, after which nothing needs the macros.
#include <weft/backend/cpu/distinct.hpp>
#undef WEFT_EXTENSIONS
#undef WEFT_INLINE
#undef WEFT_NO_UNIQUE_ADDRESS
#undef WEFT_TARGET

#pragma GCC diagnostic pop
