#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <weft/graph/declaration.hpp>

// An op's state, or a host op's callable, reaches its kernel as one more operand: a leaf whose
// value is the object's address. So it passes through every rewrite and nested plan as values do.

namespace weft::detail {

/// The element of such a leaf.
using ObjectAddress = std::int64_t;

static_assert(sizeof(void*) <= sizeof(ObjectAddress));

template <class LeafOp>
using ObjectLeaf = MakeNode<LeafOp, ObjectAddress, Shape<>>;

inline ObjectAddress address_of_object(void* object) noexcept {
    ObjectAddress address = 0;
    std::memcpy(&address, static_cast<const void*>(&object), sizeof object);
    return address;
}

template <class T>
T& object_at(const auto& leaf) noexcept {
    void* object = nullptr;
    std::memcpy(static_cast<void*>(&object), leaf.data, sizeof object);
    return *static_cast<T*>(object);
}

template <Name Label>
struct NamedOp : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::named_op;
};

/// What the maker of an op's nodes is as a node itself: a root that brings the leaf to a Session.
template <Name Label, class Leaf>
using RootFor = Defined<Definition<NamedOp<Label>, void, Shape<>, List<>, List<Leaf>>>;

}  // namespace weft::detail
