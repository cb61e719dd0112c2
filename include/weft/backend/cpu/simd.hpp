#pragma once

// `Lanes<T, N>`: the portable vector that every kernel is written in.

#include <weft/backend/cpu/simd/arithmetic.hpp>
#include <weft/backend/cpu/simd/convert.hpp>
#include <weft/backend/cpu/simd/half.hpp>
#include <weft/backend/cpu/simd/logic.hpp>
#include <weft/backend/cpu/simd/loop.hpp>
#include <weft/backend/cpu/simd/shuffle.hpp>
#include <weft/backend/cpu/simd/target.hpp>
#include <weft/backend/cpu/simd/type.hpp>
