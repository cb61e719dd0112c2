#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace weft {

class TaskExecutor;

namespace detail {

/// Takes an integer of any type, which braces would otherwise reject as narrowing.
template <class T>
class AnyInteger {
public:
    constexpr AnyInteger(std::integral auto value) noexcept : value_(static_cast<T>(value)) {}
    constexpr operator T() const noexcept { return value_; }

private:
    T value_;
};

}  // namespace detail

/// The value of a `weft::dim` that variables have.
struct NamedSize {
    std::string name;
    detail::AnyInteger<std::int64_t> value;
};

/// How a `Session` runs: `weft::Session<train> session{{.threads = 1, .seed = 7}}`.
struct SessionOptions {
    /// The most threads that one call may use, the caller's included. 1 starts no thread, and 0
    /// stands for `default_thread_count()`. No result depends on it.
    detail::AnyInteger<std::int64_t> threads = 0;

    /// Keys every initializer and random node.
    detail::AnyInteger<std::uint64_t> seed = 0;

    /// The most steps of one call that run at once. 0 sets no cap beyond `threads`.
    detail::AnyInteger<std::int64_t> inter_op_threads = 0;

    /// The most threads that share one step. 0 sets no cap beyond `threads`.
    detail::AnyInteger<std::int64_t> intra_op_threads = 0;

    /// Lends the threads, in place of a pool of the Session's own: a `ThreadPool` that several
    /// Sessions share, or the program's own executor. It must outlive the Session's calls.
    TaskExecutor* executor = nullptr;

    /// Each name in the sizes of the variables, and no other: `.sizes = {{"width", 256}}`.
    std::vector<NamedSize> sizes{};

    /// The first step that gives a NaN or makes an infinity raises `InvalidArgumentError`, which
    /// names its op, and no variable changes. Calls are then slow, allocate, and use one thread.
    /// `WEFT_CHECK_NUMERICS=1` in the environment sets it for every Session.
    bool check_numerics = false;
};

namespace detail {

inline bool checks_numerics(const SessionOptions& options) noexcept {
    const char* const setting = std::getenv("WEFT_CHECK_NUMERICS");
    return options.check_numerics || (setting != nullptr && *setting != '\0' && *setting != '0');
}

}  // namespace detail

}  // namespace weft
