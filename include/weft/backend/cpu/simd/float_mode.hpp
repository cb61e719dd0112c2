#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>

#include <weft/backend/cpu/simd/target.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// How a thread rounds, and what it makes of denormal numbers.
class FloatMode {
public:
    FloatMode() = default;

    static FloatMode current() noexcept { return FloatMode(read()); }

    /// This mode, with denormal numbers read and written as zero.
    FloatMode flushing() const noexcept { return FloatMode(bits_ | flush_bits); }

    void make_current() const noexcept { write(bits_); }

    /// True only if this thread flushes already, as audio threads do. Reading the mode would wait
    /// for all earlier arithmetic, so this tries two numbers instead. The first raises no
    /// flag.
    static bool is_seen_to_flush() noexcept {
#if WEFT_EXTENSIONS && defined(__AVX__)
        using Limits = std::numeric_limits<float>;
        float result = 0;
        // Rounding up gives 1, unless the operand is read as zero.
        asm volatile("vroundss {$10, %1, %1, %0|%0, %1, %1, 10}"
                     : "=x"(result)
                     : "x"(Limits::denorm_min()));
        if (std::bit_cast<Bits>(result) != 0) return false;
        asm volatile("vmulss {%1, %1, %0|%0, %1, %1}" : "=x"(result) : "x"(0x1p-70F));
        return std::bit_cast<Bits>(result) == 0;
#else
        return false;
#endif
    }

    friend bool operator==(FloatMode, FloatMode) = default;

private:
#if defined(__SSE2__) || defined(_M_X64)
    using Bits = std::uint32_t;
    static constexpr Bits flush_bits = 0x8040;  // MXCSR: flush to zero, denormals are zero.

    static Bits read() noexcept { return _mm_getcsr(); }
    static void write(Bits mode) noexcept { _mm_setcsr(mode); }
#elif defined(__aarch64__)
    using Bits = std::uint64_t;
    static constexpr Bits flush_bits = Bits{1} << 24U;  // FPCR.FZ covers inputs and results.

    static Bits read() noexcept {
        Bits mode = 0;
        asm volatile("mrs %0, fpcr" : "=r"(mode));
        return mode;
    }
    static void write(Bits mode) noexcept { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
    using Bits = unsigned;
    static constexpr Bits flush_bits = 0;

    static Bits read() noexcept { return 0; }
    static void write(Bits /*mode*/) noexcept {}
#endif

    explicit FloatMode(Bits bits) noexcept : bits_(bits) {}

    Bits bits_ = 0;
};

/// While it lives, this thread reads and writes denormal numbers as zero. They cost many
/// processors a hundred cycles each, and an optimizer's moments decay into them.
///
/// Compilers do not know that arithmetic depends on the mode, so both ends are barriers for
/// memory: whatever is loaded and stored between them is computed between them.
class FlushDenormals {
public:
    FlushDenormals() noexcept : own_(FloatMode::current()), wanted_(own_.flushing()) { enter(); }

    /// Does not so much as read the mode unless it `is_needed`.
    explicit FlushDenormals(bool is_needed) noexcept {
        if (!is_needed || FloatMode::is_seen_to_flush()) return;
        own_ = FloatMode::current();
        wanted_ = own_.flushing();
        enter();
    }

    /// Also rounds as `other` does, for work done on behalf of another thread.
    explicit FlushDenormals(FloatMode other) noexcept
        : own_(FloatMode::current()), wanted_(other.flushing()) {
        enter();
    }

    ~FlushDenormals() {
        memory_barrier();
        if (wanted_ != own_) own_.make_current();
    }

    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals(FlushDenormals&&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    FlushDenormals& operator=(FlushDenormals&&) = delete;

private:
    static void memory_barrier() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

    void enter() const noexcept {
        if (wanted_ != own_) wanted_.make_current();
        memory_barrier();
    }

    FloatMode own_;
    FloatMode wanted_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
