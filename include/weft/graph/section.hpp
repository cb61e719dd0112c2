#pragma once

#include <string_view>

#include <weft/graph/after.hpp>
#include <weft/graph/declaration.hpp>

// `execute` places its body after a node that enters the section.

namespace weft {
namespace detail {

template <Name Label>
struct SectionOp : Declared<Label, Role::section> {
    static constexpr std::string_view name = "critical_section";
};

/// `Body` keeps apart the entries of one section in one call.
template <Hash Body>
struct Enter : OpBase {
    static constexpr std::string_view name = "enter";
    static constexpr Role role = Role::enter;
    static constexpr bool is_effect = true;
};

}  // namespace detail

/// A critical section that a `Session` owns. `session[section]` runs a callable in it.
template <Name Label, class Base>
struct [[nodiscard]] Section : Base {
    static constexpr Name name = Label;

    /// `body`, a node or a list, with its variable reads and effects made while no other caller is
    /// in this section. That holds across any wait on a queue among them.
    template <class Body>
    constexpr auto execute(Body body) const noexcept {
        using Nodes = detail::Arguments<Body>;
        using Flat = detail::Flattened<typename Nodes::Roots>;
        constexpr bool reenters = detail::reaches(Flat::graph, Base::id);
        static_assert(!reenters,
                      "weft: a critical section cannot be entered from inside itself; to run one "
                      "execute behind another, use weft::after");

        using Entry = detail::Definition<detail::Enter<detail::type_hash<typename Nodes::Roots>>,
                                         void, weft::Shape<>, List<>, List<Base>>;
        return after(std::conditional_t<reenters, detail::PoisonEffect, detail::Defined<Entry>>{},
                     body);
    }
};

/// Declares a critical section. A `Session` owns it if a root reaches it.
template <Name Label>
constexpr auto critical_section() noexcept {
    static_assert(detail::holds<(!Label.view().empty())>, "weft: a name cannot be empty");
    return Section<Label, detail::MakeNode<detail::SectionOp<Label>, void, Shape<>>>{};
}

}  // namespace weft
