#pragma once

#include <array>
#include <bit>
#include <cmath>

#include "frozen/support.hpp"

namespace frozen_tests::denormals {

using weft::detail::kernels::FloatMode;

// A state that decays: `level = level * decay + input`.
constexpr auto input = weft::placeholder<"input", float, 3>();
constexpr auto decay = weft::variable<"decay", float>(0.5_w);
constexpr auto level = weft::variable<"level", float, 3>(0_w, weft::untrainable, weft::unsaved);
constexpr auto echo = level.assign(level * decay + input);

#if defined(__SSE2__) || defined(__aarch64__)
TEST_CASE("A small frozen model makes no denormal, and leaves its caller's mode alone") {
    const auto flushes = [] { return FloatMode::current() == FloatMode::current().flushing(); };
    const bool caller_flushes = flushes();  // It does under -ffast-math.
    weft::Session<decay> session;
    constexpr std::array<float, 3> silence{};

    SECTION("when its state decays") {
        auto model = weft::freeze(session, echo);
        model(input = std::array{0.F, 0.F, -1.F});
        int wrong = 0;
        for (int halvings = 1; halvings < 160; ++halvings) {
            const float expected = halvings <= 126 ? std::ldexp(-1.F, -halvings) : 0;
            const float echoed = model(input = silence)[2];
            if (echoed != expected) ++wrong;
        }
        CHECK(wrong == 0);
    }
    SECTION("when its input is one") {
        auto model = weft::freeze(session, echo);
        CHECK(model(input = std::array{1.F, 1e-40F, 1.F})[1] == 0);
    }
    SECTION("when an update brings tiny weights") {
        auto model = weft::freeze(session, echo);
        model(input = std::array{1e-5F, 1e-5F, 1e-5F});
        session[decay].assign(1e-35F);
        model.update(weft::freeze(session, echo));
        CHECK(model(input = silence)[0] == 0);
    }
    CHECK(flushes() == caller_flushes);
}
#endif

#if defined(__SSE2__)
TEST_CASE("A call flushes, however much of that its caller does") {
    const unsigned own = __builtin_ia32_stmxcsr();
    const unsigned mode = (own & ~0x807fU) | GENERATE(0U, 0x40U, 0x8000U, 0x8040U);
    auto model = weft::freeze(weft::Session<decay>(), echo);
    constexpr std::array small{2e-38F, 0.F, 0.F};
    constexpr std::array denormal{0.F, 1e-40F, 0.F};

    __builtin_ia32_ldmxcsr(mode);
    model(input = small);
    const auto echoed = model(input = denormal);
    const unsigned left = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(own);
    CHECK(std::bit_cast<unsigned>(echoed[0]) == 0);
    CHECK(std::bit_cast<unsigned>(echoed[1]) == 0);
    CHECK((left & ~0x3fU) == mode);
}
#endif

}  // namespace frozen_tests::denormals
