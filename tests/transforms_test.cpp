// jvp, jacobian, hessian, vmap and the solvers. gradients_test has each op's jvp and batched form.

#include "transforms/jax.hpp"
#include "transforms/layers.hpp"
#include "transforms/rules.hpp"
#include "transforms/scalar_code.hpp"
#include "transforms/solvers.hpp"
