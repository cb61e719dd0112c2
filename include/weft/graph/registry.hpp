#pragma once

#include <weft/core/hash.hpp>

// A node's type holds only a hash. Nesting its inputs' types would double its name with every
// residual block, so its definition is attached to the hash by a hidden friend instead. Two
// definitions with one hash would define that friend twice, so a collision cannot compile.
//
// GCC keeps all friends of one name in a list that each new one walks. Spreading them over many
// names keeps that from dominating the build of a graph with thousands of nodes.

namespace weft::detail {

template <Hash Number>
struct Shard;

#define WEFT_SHARD(number)                                                                       \
    template <>                                                                                  \
    struct Shard<0##number> {                                                                    \
        template <Hash Id>                                                                       \
        struct Key {                                                                             \
            friend constexpr auto node_with_this_hash_##number(Key);                             \
        };                                                                                       \
        template <Hash Id, class Definition>                                                     \
        struct Entry {                                                                           \
            friend constexpr auto node_with_this_hash_##number(Key<Id>) { return Definition{}; } \
        };                                                                                       \
        template <Hash Id>                                                                       \
        using Defined = decltype(node_with_this_hash_##number(Key<Id>{}));                       \
    }

#define WEFT_SHARDS(eights) \
    WEFT_SHARD(eights##0);  \
    WEFT_SHARD(eights##1);  \
    WEFT_SHARD(eights##2);  \
    WEFT_SHARD(eights##3);  \
    WEFT_SHARD(eights##4);  \
    WEFT_SHARD(eights##5);  \
    WEFT_SHARD(eights##6);  \
    WEFT_SHARD(eights##7)

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
WEFT_SHARDS(0);
WEFT_SHARDS(1);
WEFT_SHARDS(2);
WEFT_SHARDS(3);
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

#undef WEFT_SHARDS
#undef WEFT_SHARD

inline constexpr Hash shard_count = 32;

/// Instantiating this attaches the definition.
template <Hash Id, class Definition>
using Registration = typename Shard<Id % shard_count>::template Entry<Id, Definition>;

template <Hash Id>
using DefinitionOf = typename Shard<Id % shard_count>::template Defined<Id>;

}  // namespace weft::detail
