#pragma once

#include <exception>
#include <new>

#include <weft/core/errors.hpp>
#include <weft/sync/clean_stop.hpp>

// Most errors stand for one item: they take its position, and are dropped if it is. Two kinds take
// no position, and no stage may drop them: a SourceFailure, and an error that ends the pass.

namespace weft::detail::pipeline {

/// Thrown when a source cannot open or go on. The source then ends, and the stages after it deliver
/// what they hold. The user sees only `cause`.
struct [[gnu::visibility("default")]] SourceFailure {
    std::exception_ptr cause;
};

/// Whether `error` would meet every further item too, so that the iterator asks for none.
inline bool ends_pass(const std::exception_ptr& error) noexcept {
    return is_any_error<CancelledError, ResourceExhaustedError, std::bad_alloc>(error);
}

/// In a handler: the error, if it stands for one item. Any other is thrown on.
inline std::exception_ptr current_item_error() {
    std::exception_ptr error = std::current_exception();
    if (ends_pass(error) || is_error<SourceFailure>(error)) throw;
    return error;
}

/// What one position of a pass holds: an item, its error, or the end.
struct Reading {
    bool is_end = false;
    std::exception_ptr error{};
};

/// `cursor.next(item)` for stages that count positions.
Reading read_position(auto& cursor, auto& item) {
    try {
        return {.is_end = !cursor.next(item)};
    } catch (...) {
        return {.error = current_item_error()};
    }
}

}  // namespace weft::detail::pipeline
