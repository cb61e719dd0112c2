// Code that differs between vector units under one name, as any inline function's does.
#pragma once

#include <cstdio>

[[gnu::noinline]] inline int vector_bits() {
#if defined(__AVX512F__)
    asm volatile("vpxord %zmm31, %zmm31, %zmm31");
    return 512;
#elif defined(__AVX2__)
    asm volatile("vpxor %%ymm0, %%ymm0, %%ymm0" : : : "xmm0");
    return 256;
#else
    return 128;
#endif
}

/// A table of virtual functions is data that leads to code.
struct Probe {
    virtual ~Probe() = default;
    [[nodiscard]] virtual int bits() const { return vector_bits(); }
};

[[gnu::noinline]] inline void print_bits(const char* place) {
    static const Probe probe;
    const Probe* volatile const opaque = &probe;
    std::printf("%s %d %d\n", place, vector_bits(), opaque->bits());
}

struct Refusal {};

void report();
[[noreturn]] void refuse();
