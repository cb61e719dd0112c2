#pragma once

#include <weft/autodiff/gradient.hpp>
#include <weft/exec/eval.hpp>
#include <weft/flow/cond.hpp>
#include <weft/flow/scan.hpp>
#include <weft/flow/while_loop.hpp>
#include <weft/graph/constant.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/optimizers.hpp>
#include <weft/nn/scope.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/random.hpp>
#include <weft/runtime/session.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

namespace flow_test {

using namespace weft::literals;
using weft::cond;
using weft::dynamic;
using weft::list;
using weft::Tensor;
using Ints = Tensor<int, dynamic>;

constexpr auto n = weft::placeholder<"n", int>();
constexpr auto numbers = weft::placeholder<"numbers", int, dynamic>();
constexpr auto a = weft::variable<"a", int>(0_w);
constexpr auto b = weft::variable<"b", int>(0_w);
constexpr auto w = weft::variable<"w", double>(0_w);
constexpr auto increment = a.assign_add(1_w);
constexpr auto noise = weft::random_uniform<"noise", double>();
constexpr auto descend = weft::sgd(0.25_w).minimize(weft::square(w - 8_w));
constexpr auto q = weft::fifo_queue<"q", 4, int>();
using Session = tested::Session<a, b, descend, q>;

}  // namespace flow_test
