#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include <weft/core/hash.hpp>
#include <weft/core/target.hpp>

// A node's id is a hash of its whole declaration, so it is the same in every file of a program.

namespace weft::detail {

template <class T>
constexpr auto spelling() noexcept {
#if defined(_MSC_VER) && !defined(__clang__)
    return std::string_view{__FUNCSIG__, sizeof(__FUNCSIG__) - 1};
#else
    return std::string_view{__PRETTY_FUNCTION__, sizeof(__PRETTY_FUNCTION__) - 1};
#endif
}

/// Leaves out the namespace of the vector unit, which GCC spells, so that ids do not depend on it.
constexpr Hash hash_of_spelling(std::string_view text) noexcept {
    std::size_t at = 0;
    for (const char letter : text) {
        if (letter == ':' && text.substr(at + 1).starts_with(target_name)) {
            return mix(hash_of(text.substr(0, at)),
                       hash_of_spelling(text.substr(at + 1 + target_name.size())));
        }
        ++at;
    }
    return hash_of(text);
}

/// An op whose spelling does not identify it states its own `identity`.
template <class T>
concept StatesIdentity = requires { T::identity; };

template <class T>
inline constexpr Hash type_hash = hash_of_spelling(spelling<T>());
template <StatesIdentity T>
inline constexpr Hash type_hash<T> = T::identity;

constexpr Hash hash_all(std::initializer_list<Hash> parts) noexcept {
    Hash hash = 0;
    for (const Hash part : parts) hash = mix(hash, part);
    return hash;
}

/// Whether a type's spelling could mean another type in another file: it is in an anonymous
/// namespace, is a lambda, or is local to a function. Names in quotes do not count.
constexpr bool is_file_local(std::string_view text) noexcept {
    bool quoted = false;
    for (const char& letter : text) {
        if (letter == '"') quoted = !quoted;
        if (!quoted && letter == '`') return true;  // MSVC's mark of a scope without a name.
        if (quoted || (letter != '{' && letter != '(' && letter != '<' && letter != ')')) continue;
        const std::string_view rest = text.substr(static_cast<std::size_t>(&letter - text.data()));
        if (rest.starts_with("{anonymous}") || rest.starts_with("(anonymous ") ||
            rest.starts_with("<lambda(") || rest.starts_with("<lambda_") ||
            rest.starts_with("(lambda ") || rest.starts_with(")::")) {
            return true;
        }
    }
    return false;
}

template <class Op>
inline constexpr bool has_program_wide_identity = !is_file_local(spelling<Op>());
template <StatesIdentity Op>
inline constexpr bool has_program_wide_identity<Op> = true;

}  // namespace weft::detail
