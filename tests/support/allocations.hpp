#pragma once

// Counts allocations. It replaces global functions, so include it in one file of a program.

#include <cstddef>
#include <cstdlib>
#include <new>

#if defined(__SANITIZE_THREAD__)
#define ALLOCATOR_IS_THE_SANITIZERS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define ALLOCATOR_IS_THE_SANITIZERS
#endif
#endif

inline thread_local std::size_t allocation_count = 0;

/// How often the calling thread allocates during `action`.
std::size_t allocations_in(const auto& action) {
    const std::size_t before = allocation_count;
    action();
    return allocation_count - before;
}

// NOLINTBEGIN(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name):
// replacements cannot be inline. `noinline` keeps GCC from pairing a `new` with `free`.

#if defined(ALLOCATOR_IS_THE_SANITIZERS)

// NOLINTNEXTLINE(readability-identifier-naming): ThreadSanitizer calls it by this name.
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) { ++allocation_count; }

#else

[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment,
                                     const std::nothrow_t&) noexcept {
    ++allocation_count;
    void* memory = nullptr;
    return posix_memalign(&memory, static_cast<std::size_t>(alignment), size) == 0 ? memory
                                                                                   : nullptr;
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    if (void* memory = operator new(size, alignment, std::nothrow)) return memory;
    throw std::bad_alloc();
}

void* operator new(std::size_t size, const std::nothrow_t& tag) noexcept {
    return operator new(size, std::align_val_t{alignof(std::max_align_t)}, tag);
}

[[gnu::noinline]] void* operator new(std::size_t size) {
    return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
    std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
    std::free(memory);
}

#endif

// NOLINTEND(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name)
