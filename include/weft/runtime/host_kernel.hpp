#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/hana/basic_tuple.hpp>

#include <weft/core/tensor.hpp>
#include <weft/graph/object.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/host_call.hpp>

// The kernels of a host op. A node has one value, so several results lie end to end in one vector,
// from which a node for each takes its own. That vector is of floats, so that a gradient still
// arrives at the op and is refused there.

namespace weft::detail {

using PackedWord = float;

/// The room of one element among packed results.
template <class T>
inline constexpr Index words_of =
    round_up(sizeof(T), sizeof(PackedWord)) / Index{sizeof(PackedWord)};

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

/// Checks a callable's results, and puts them end to end.
class ResultWriter {
public:
    /// `sizes` has what the call expects of each run-time axis, in order.
    ResultWriter(std::string_view op, void* memory, const std::int64_t* sizes) noexcept
        : op_(op), memory_(static_cast<std::byte*>(memory)), sizes_(sizes) {}

    template <class Value>
    void write(const Value& value) {
        if constexpr (Element<Value>) {
            append(&value, 1);
        } else if constexpr (requires { value.data(); }) {
            append(value.data(), checked_count(value));
        } else {
            std::apply([this](const auto&... parts) { (this->write(parts), ...); }, value);
        }
    }

private:
    template <class Value>
    Index checked_count(const Value& tensor) {
        using S = typename Component<Value>::Shape;
        std::array<Index, Value::rank> wanted = Extents<S>{}.all();
        std::array<Index, Value::rank> given{};
        Index count = 1;
        for (std::size_t axis = 0; axis != Value::rank; ++axis) {
            if (is_dynamic<S::dims>[axis]) wanted[axis] = *sizes_++;
            given[axis] = static_cast<Index>(tensor.extent(axis));
            count *= wanted[axis];
        }
        if (given != wanted) {
            refuse("has sizes " + to_string(given) + ", but this call needs " + to_string(wanted));
        }
        if (std::ssize(tensor) != count) refuse("was moved from");
        return count;
    }

    template <const Dims& Sizes>
    static constexpr auto is_dynamic = [] {
        std::array<bool, max_rank> axes{};
        for (int axis = 0; axis < Sizes.rank; ++axis)
            axes[static_cast<std::size_t>(axis)] = !Sizes[axis].is_static();
        return axes;
    }();

    [[noreturn]] void refuse(const std::string& why) const {
        throw InvalidArgumentError("weft: a result of host op '" + std::string(op_) + "' " + why);
    }

    template <class T>
    void append(const T* elements, Index count) noexcept {
        if (count == 0) return;
        std::memcpy(memory_ + written_, elements, static_cast<std::size_t>(count) * sizeof(T));
        written_ += count * words_of<T> * Index{sizeof(PackedWord)};
    }

    std::string_view op_;
    std::byte* memory_;
    const std::int64_t* sizes_;
    Index written_ = 0;
};

template <Name Label, class Signature>
struct CallHost;

/// Its operands are the leaf, the arguments, and the results' run-time sizes.
template <Name Label, class R, class... P>
struct CallHost<Label, R(P...)> : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;
    static constexpr bool is_effect = true;
    static constexpr bool can_fail = true;

    template <class... In>
    static Status run(auto out, auto leaf, In... in) noexcept {
        auto& call = object_at<HostCall>(leaf);
        return call.attempt(name, [&] {
            invoke(call, out.data, boost::hana::basic_tuple<In...>{in...},
                   std::index_sequence_for<P...>{},
                   std::make_index_sequence<sizeof...(In) - sizeof...(P)>{});
        });
    }

private:
    template <std::size_t... Argument, std::size_t... Size>
    static void invoke(const HostCall& call, [[maybe_unused]] auto* out,
                       [[maybe_unused]] const auto& in, std::index_sequence<Argument...>,
                       std::index_sequence<Size...>) {
        using boost::hana::at_c;
        auto& callable = static_cast<CallableOf<R(P...)>&>(*call.callable);
        if constexpr (std::is_void_v<R>) {
            callable.call(*call.limits, copy_of<P>(at_c<Argument>(in))...);
            *out = true;
        } else {
            const std::int64_t sizes[] = {*at_c<sizeof...(P) + Size>(in).data..., 0};
            ResultWriter(name, out, sizes)
                .write(callable.call(*call.limits, copy_of<P>(at_c<Argument>(in))...));
        }
    }
};

/// Takes one of several results from its offset. `Position` keeps apart results that are empty.
template <Name Label, std::size_t Position>
struct PickResult : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto packed, auto offset) noexcept {
        const auto bytes = static_cast<std::size_t>(Index{out.count()}) * sizeof(*out.data);
        if (bytes > 0) std::memcpy(out.data, packed.data + *offset.data, bytes);
    }
};

}  // namespace weft::detail
