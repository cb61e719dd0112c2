#pragma once

// Everything in weft. It needs Eigen and Boost.Hana; finer headers compile faster.

// GCC reports a local in a template as shadowing a global that the user declares later, such as a
// placeholder `x`. Clang does not, and so still checks these headers for real shadowing.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/autodiff/gradient.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/timeout.hpp>
#include <weft/data/dataset.hpp>
#include <weft/exec/eval.hpp>
#include <weft/flow/cond.hpp>
#include <weft/flow/scan.hpp>
#include <weft/flow/while_loop.hpp>
#include <weft/frozen/freeze.hpp>
#include <weft/frozen/save_as_source.hpp>
#include <weft/graph/after.hpp>
#include <weft/graph/assign.hpp>
#include <weft/graph/constant.hpp>
#include <weft/graph/group.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/graph/queue.hpp>
#include <weft/graph/queue_runner.hpp>
#include <weft/graph/section.hpp>
#include <weft/graph/variable.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/io/csv.hpp>
#include <weft/io/csv_dataset.hpp>
#include <weft/io/idx.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/summary_writer.hpp>
#include <weft/nn/attention.hpp>
#include <weft/nn/clipping.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/dropout.hpp>
#include <weft/nn/embedding.hpp>
#include <weft/nn/initializers.hpp>
#include <weft/nn/losses.hpp>
#include <weft/nn/normalization.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/nn/orthogonal.hpp>
#include <weft/nn/pad.hpp>
#include <weft/nn/pool.hpp>
#include <weft/nn/recurrent.hpp>
#include <weft/nn/schedules.hpp>
#include <weft/nn/scope.hpp>
#include <weft/nn/sequential.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/argmax.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/conv.hpp>
#include <weft/ops/cross_entropy.hpp>
#include <weft/ops/custom.hpp>
#include <weft/ops/extent.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/lookup.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/pool.hpp>
#include <weft/ops/print.hpp>
#include <weft/ops/random.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/ops/transpose.hpp>
#include <weft/plan/plan.hpp>
#include <weft/runtime/session.hpp>
#include <weft/sync/coordinator.hpp>
#include <weft/sync/critical_section.hpp>
#include <weft/sync/fifo_queue.hpp>
#include <weft/sync/padding_fifo_queue.hpp>
#include <weft/sync/priority_queue.hpp>
#include <weft/sync/random_shuffle_queue.hpp>
#include <weft/sync/thread_pool.hpp>
#include <weft/train/checkpoint_directory.hpp>
#include <weft/train/fit.hpp>
#include <weft/train/graph_picture.hpp>
#include <weft/train/plan_picture.hpp>
#include <weft/train/profile.hpp>
#include <weft/train/restore.hpp>
#include <weft/train/save.hpp>

#pragma GCC diagnostic pop
