#pragma once

#include <concepts>
#include <ostream>
#include <string_view>
#include <utility>

#include <weft/exec/results.hpp>
#include <weft/graph/group.hpp>
#include <weft/graph/variable.hpp>
#include <weft/runtime/run.hpp>

namespace weft {
namespace detail {

/// Carries a plain value into a write. Its title is the variable's, for messages, but it declares
/// no name.
template <Name Label>
struct WrittenValue : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::placeholder;
};

}  // namespace detail

/// What `session[variable]` gives: immediate access with plain values. Each call is one atomic
/// step, thread-safe and blocking as `run` is. The Session must outlive it.
template <class TheLayout, class TheVariable>
class VariableHandle {
    using Input = detail::MakeNode<detail::WrittenValue<TheVariable::name>,
                                   typename TheVariable::Element, typename TheVariable::Shape>;
    using Plain = detail::ResultOf<TheVariable>;

public:
    explicit VariableHandle(detail::Resources& resources) noexcept : resources_(&resources) {}

    /// A copy of the value.
    [[nodiscard]] Plain read() const {
        return detail::run_call<TheLayout>(*resources_, TheVariable{});
    }

    /// These take whatever can be fed. They return the new value if it is a scalar.
    template <class Value = Plain>
    auto assign(const Value& value) const {
        return run(TheVariable{}.assign(Input{}), value);
    }
    template <class Value = Plain>
    auto assign_add(const Value& value) const {
        return run(TheVariable{}.assign_add(Input{}), value);
    }
    template <class Value = Plain>
    auto assign_sub(const Value& value) const {
        return run(TheVariable{}.assign_sub(Input{}), value);
    }

    /// A mistake, which the error explains.
    template <class Value>
        requires(!std::same_as<Value, VariableHandle>)
    void operator=(const Value&) const {  // NOLINT(misc-unconventional-assign-operator)
        static_assert(detail::holds<detail::never<Value>>,
                      "weft: to set a variable, write session[v].assign(value)");
    }

    /// Prints the value, as `read` gives it.
    friend std::ostream& operator<<(std::ostream& out, const VariableHandle& handle) {
        return out << handle.read();
    }

private:
    auto run(auto write, const auto& value) const {
        if constexpr (TheVariable::rank == 0) {
            return detail::run_call<TheLayout>(*resources_, write, Input{} = value);
        } else {
            detail::run_call<TheLayout>(*resources_, group(write), Input{} = value);
        }
    }

    detail::Resources* resources_;
};

}  // namespace weft
