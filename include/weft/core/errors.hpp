#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include <weft/core/str_cat.hpp>

namespace weft {

// Default visibility lets one shared library catch what another throws.

/// The base of everything weft throws. A message names the node, resource or file, and the cause.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A value that can never be right: a feed of the wrong size, an index out of range.
class [[gnu::visibility("default")]] InvalidArgumentError : public Error {
public:
    using Error::Error;
};

/// A call that came too early, such as reading a variable that has no value yet.
class [[gnu::visibility("default")]] FailedPreconditionError : public Error {
public:
    using Error::Error;
};

/// The end of the input.
class [[gnu::visibility("default")]] OutOfRangeError : public Error {
public:
    using Error::Error;
};

/// A call ended by a stop request or a close.
class [[gnu::visibility("default")]] CancelledError : public Error {
public:
    using Error::Error;
};

/// A wait that outlasted its timeout.
class [[gnu::visibility("default")]] DeadlineExceededError : public Error {
public:
    using Error::Error;
};

/// A file or an entry that does not exist.
class [[gnu::visibility("default")]] NotFoundError : public Error {
public:
    using Error::Error;
};

/// Stored data that is truncated or corrupt.
class [[gnu::visibility("default")]] DataLossError : public Error {
public:
    using Error::Error;
};

/// Not enough memory, disk space or threads.
class [[gnu::visibility("default")]] ResourceExhaustedError : public Error {
public:
    using Error::Error;
};

/// A GPU or its driver has failed, or a kernel did not build for it.
class [[gnu::visibility("default")]] DeviceError : public Error {
public:
    using Error::Error;
};

namespace detail {

/// Throws. Without exceptions it ends the program, as the standard library does.
template <class E>
[[noreturn, gnu::cold]] void raise(const std::string& message) {
#if defined(__cpp_exceptions)
    throw E(message);
#else
    static_cast<void>(std::fprintf(stderr, "%s\n", message.c_str()));
    std::abort();
#endif
}

/// The same, with the parts of a `str_cat`.
template <class E>
[[noreturn, gnu::cold]] void raise(std::initializer_list<StrPiece> message) {
    raise<E>(str_cat(message));
}

}  // namespace detail
}  // namespace weft
