#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/hana/basic_tuple.hpp>

#include <weft/core/tensor.hpp>
#include <weft/graph/object.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/host_call.hpp>

// The kernel of a host op.

namespace weft::detail {

template <class Signature>
class CallableOf;

template <class R, class... P>
class CallableOf<R(P...)> : public HostCallable {
public:
    virtual R call(const WaitLimits& limits, P&&... arguments) = 0;

protected:
    ~CallableOf() = default;
};

template <Name Label, class Signature>
struct CallableLeaf : Declared<Label, Role::callable> {
    static constexpr std::string_view name = "callable";
};

/// An operand as a scalar or a Tensor.
template <class Value>
Value copy_of(const auto& operand) {
    if constexpr (Element<Value>) {
        return *operand.data;
    } else {
        Value tensor(Uninitialized{}, Extents<typename Component<Value>::Shape>(operand.all()));
        std::copy(operand.begin(), operand.end(), tensor.begin());
        return tensor;
    }
}

/// Copies what a callable returned into a result. Throws if it has other sizes.
template <class Value>
void store_result(std::string_view op, const Value& value, const auto& out) {
    if constexpr (Element<Value>) {
        *out.data = value;
    } else {
        const auto refuse = [&](const std::string& why) {
            raise<InvalidArgumentError>({"weft: a result of host op '", op, "' ", why});
        };
        std::array<Index, Value::rank> given{};
        std::size_t axis = 0;
        for (Index& size : given) size = static_cast<Index>(value.extent(axis++));
        if (given != out.all()) {
            refuse(str_cat(
                {"has sizes ", to_string(given), ", but this call needs ", to_string(out.all())}));
        }
        if (std::ssize(value) != Index{out.count()}) refuse("was moved from");
        std::copy(value.begin(), value.end(), out.data);
    }
}

template <Name Label, class Signature>
struct CallHost;

/// Its operands are the leaf and the arguments.
template <Name Label, class R, class... P>
struct CallHost<Label, R(P...)> : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::tuple;
    static constexpr bool is_effect = true;
    static constexpr bool can_fail = true;

    template <std::size_t... Position, class... Views>
    static Status run(std::index_sequence<Position...>, Views... views) noexcept {
        const boost::hana::basic_tuple<Views...> all{views...};
        auto& call = object_at<HostCall>(boost::hana::at_c<sizeof...(Position)>(all));
        return call.attempt(name, [&] {
            invoke<Position...>(call, all, std::make_index_sequence<sizeof...(Position)>{},
                                std::index_sequence_for<P...>{});
        });
    }

private:
    template <std::size_t... Position, std::size_t... Out, std::size_t... Argument>
    static void invoke(const HostCall& call, [[maybe_unused]] const auto& views,
                       std::index_sequence<Out...>, std::index_sequence<Argument...>) {
        using boost::hana::at_c;
        const auto result = [&] {
            return static_cast<CallableOf<R(P...)>&>(*call.callable)
                .call(*call.limits, copy_of<P>(at_c<sizeof...(Out) + 1 + Argument>(views))...);
        };
        if constexpr (sizeof...(Out) == 0) {
            static_cast<void>(result());
        } else if constexpr (Several<R>) {
            const R values = result();
            (store_result(name, std::get<Position>(values), at_c<Out>(views)), ...);
        } else {
            store_result(name, result(), at_c<0>(views));
        }
    }
};

}  // namespace weft::detail
