#pragma once

// `Lanes<T, N>`: the portable vector that every kernel is written in.

#include <weft/kernels/lanes/arithmetic.hpp>
#include <weft/kernels/lanes/convert.hpp>
#include <weft/kernels/lanes/logic.hpp>
#include <weft/kernels/lanes/loop.hpp>
#include <weft/kernels/lanes/shuffle.hpp>
#include <weft/kernels/lanes/target.hpp>
#include <weft/kernels/lanes/type.hpp>
