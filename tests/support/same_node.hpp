#pragma once

/// Whether two expressions are one node.
template <class A, class B>
constexpr bool same_node(A, B) {
    return A::id == B::id;
}
