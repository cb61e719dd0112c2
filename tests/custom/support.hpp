#pragma once

#include <chrono>
#include <tuple>

#include <weft/autodiff/gradient.hpp>
#include <weft/exec/eval.hpp>
#include <weft/flow/cond.hpp>
#include <weft/flow/while_loop.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/nn/scope.hpp>
#include <weft/nn/sequential.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/custom.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/softmax.hpp>
#include <weft/plan/plan.hpp>
#include <weft/runtime/session.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"
#include "support/threads.hpp"

namespace custom_test {

using namespace std::chrono_literals;
using namespace weft::literals;
using weft::dynamic;
using weft::Tensor;
using weft::ops::Dims;
using weft::ops::Index;
using Ints = Tensor<int, dynamic>;

constexpr auto number = weft::placeholder<"number", int>();
constexpr auto numbers = weft::placeholder<"numbers", int, dynamic>();
constexpr auto total = weft::variable<"total", int>(0_w);

}  // namespace custom_test
