#pragma once

#include <cstdint>

namespace weft::detail::kernels {

/// While it lives, this thread reads and writes denormal numbers as zero. They cost many
/// processors a hundred cycles each, and an optimizer's moments decay into them.
///
/// Compilers do not know that arithmetic depends on the mode, so both ends are barriers for
/// memory: whatever is loaded and stored between them is computed between them.
class FlushDenormals {
public:
    FlushDenormals() noexcept : callers_mode_(read_mode()) {
        if (must_switch()) write_mode(callers_mode_ | flush_bits);
        memory_barrier();
    }

    ~FlushDenormals() {
        memory_barrier();
        if (must_switch()) write_mode(callers_mode_);
    }

    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals(FlushDenormals&&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    FlushDenormals& operator=(FlushDenormals&&) = delete;

private:
#if defined(__SSE2__)
    using Mode = std::uint32_t;
    static constexpr Mode flush_bits = 0x8040;  // MXCSR: flush to zero, denormals are zero.

    static Mode read_mode() noexcept { return __builtin_ia32_stmxcsr(); }
    static void write_mode(Mode mode) noexcept { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
    using Mode = std::uint64_t;
    static constexpr Mode flush_bits = Mode{1} << 24U;  // FPCR.FZ covers inputs and results.

    static Mode read_mode() noexcept {
        Mode mode = 0;
        asm volatile("mrs %0, fpcr" : "=r"(mode));
        return mode;
    }
    static void write_mode(Mode mode) noexcept { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
    using Mode = unsigned;
    static constexpr Mode flush_bits = 0;

    static Mode read_mode() noexcept { return 0; }
    static void write_mode(Mode /*mode*/) noexcept {}
#endif

    static void memory_barrier() noexcept { asm volatile("" : : : "memory"); }

    [[nodiscard]] bool must_switch() const noexcept {
        return (callers_mode_ & flush_bits) != flush_bits;
    }

    Mode callers_mode_;
};

}  // namespace weft::detail::kernels
