#pragma once

// Everything in weft. It needs Eigen and Boost.Hana; finer headers compile faster.

// GCC reports a local in a template as shadowing a global that the user declares later, such as a
// placeholder `x`. Clang does not, and so still checks these headers for real shadowing.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/core/errors.hpp>
#include <weft/core/stop_token.hpp>
#include <weft/core/timeout.hpp>
#include <weft/data/dataset.hpp>
#include <weft/exec/eval.hpp>
#include <weft/frozen.hpp>
#include <weft/frozen/freeze.hpp>
#include <weft/frozen/save_as_source.hpp>
#include <weft/frozen/save_narrowed.hpp>
#include <weft/frozen/threads.hpp>
#include <weft/graph/queue.hpp>
#include <weft/graph/queue_runner.hpp>
#include <weft/graph/section.hpp>
#include <weft/io/csv.hpp>
#include <weft/io/csv_dataset.hpp>
#include <weft/io/idx.hpp>
#include <weft/io/mapped_file.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/summary_writer.hpp>
#include <weft/nn/clipping.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/nn/schedules.hpp>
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
