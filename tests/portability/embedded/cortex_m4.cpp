// The spotter as all the firmware of a Cortex-M4. It reports through semihosting.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "keywords.hpp"

// cortex_m4.ld defines these.
extern "C" std::uint32_t zeros_begin[], zeros_end[], stack_top[];

namespace {

constinit weft::StaticModel<1, keywords::chances> model;

void semihost(int operation, std::uintptr_t argument) {
    asm volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab"
                 :
                 : "r"(operation), "r"(argument)
                 : "r0", "r1", "memory");
}

void print(std::uint32_t number, const char* unit) {
    std::array<char, 12> digits{};
    std::to_chars(digits.data(), digits.data() + 11, number);
    for (const char* text : {static_cast<const char*>(digits.data()), unit})
        semihost(0x04, reinterpret_cast<std::uintptr_t>(text));
}

[[noreturn]] void stop(bool has_passed) {
    for (;;) semihost(0x18, has_passed ? 0x20026 : 0x20023);
}

[[gnu::noinline]] bool spots_rightly() {
    std::array<float, keywords::words> found{};
    const auto run = [&] {
        return model(keywords::sound = keywords::utterance, weft::into(keywords::chances, found));
    };
    return run().code == weft::Status::Code::no_weights &&
           !model.load({keywords::prepared.data(), 64}).ok() &&
           model.load(keywords::prepared).ok() && run().ok() && keywords::are_expected(found);
}

[[noreturn]] void start() {
    constexpr std::uint32_t untouched = 0xdead'beef;
    *reinterpret_cast<volatile std::uint32_t*>(0xe000'ed88) = 0xfU << 20U;  // Enables the FPU.
    asm volatile("dsb\n isb" : : : "memory");
    std::fill(zeros_begin, +zeros_end, 0);
    std::uint32_t* const in_use = static_cast<std::uint32_t*>(__builtin_frame_address(0)) - 64;
    std::fill(+zeros_end, in_use, untouched);

    // SysTick counts down once in 40 ns, and QEMU is told that an instruction takes 1 ns.
    auto* const timer = reinterpret_cast<volatile std::uint32_t*>(0xe000'e010);
    constexpr std::uint32_t most_ticks = 0xff'ffff;
    timer[1] = most_ticks;
    timer[0] = 5;

    const bool has_passed = spots_rightly();
    print(40 * (most_ticks - timer[2]), " instructions, ");
    const auto* const deepest =
        std::find_if(+zeros_end, in_use, [](auto word) { return word != untouched; });
    print(static_cast<std::uint32_t>(4 * (stack_top - deepest)), " bytes of stack\n");
    stop(has_passed);
}

[[noreturn]] void fault() { stop(false); }

struct Vectors {
    std::uint32_t* stack;
    std::array<void (*)(), 3> handlers;
};

[[gnu::used, gnu::section(".vectors")]] constexpr Vectors vectors{stack_top, {start, fault, fault}};

}  // namespace
