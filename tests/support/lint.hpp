#pragma once

// For clang-tidy only. Each test becomes a template that nothing instantiates, so its own code is
// checked, but not the plans and kernels of all its calls, which would take minutes.

#include "support/catch.hpp"

#define LINTED_NAME(number) LINTED_NAME_FROM(number)
#define LINTED_NAME_FROM(number) linted_test_##number

#undef TEST_CASE
#define TEST_CASE(...)      \
    template <class = void> \
    void LINTED_NAME(__COUNTER__)()
