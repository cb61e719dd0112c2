#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/core/hash.hpp>
#include <weft/core/index.hpp>
#include <weft/core/shape.hpp>
#include <weft/graph/identity.hpp>

// What a node is, as plain constants. Passes read these and never touch a type.
//
// They compare ids and never pointers: under -fsanitize=undefined, GCC does not treat a comparison
// of addresses as a constant expression.

namespace weft::detail {

/// What the scheduler must know about an op. Each role asks for different members of the op.
enum class Role : std::uint8_t {
    // Values that exist before a call starts.
    placeholder,
    variable,  ///< Its one control input, if any, is its initial value.
    stream,    ///< The position in a random stream.
    state,     ///< The address of a stateful op's state.
    callable,  ///< The address through which a host op reaches its callable.
    table,     ///< `data()`: elements in static storage.
    fed,       ///< Not an op's own: any node that a feed replaces.

    // Values that a step computes.
    constant,     ///< `bits`: one number, in every element.
    elementwise,  ///< `apply(lanes...)`, fused with its neighbours.
    gemm,         ///< `run(epilogue, ...)`, whose results flow straight into fused ops.
    kernel,       ///< `run(out, in...)`.
    measure,      ///< A kernel that reads only its operand's sizes.
    assign,       ///< Elementwise: replaces operand 0, a variable.
    accumulate,   ///< Elementwise: adds to operand 0, a variable.
    copy,         ///< Not an op's own: elementwise, the one operand that the plan still uses.

    // An op with several results is a node without a value, and a node for each result.
    tuple,   ///< `run(positions, outs..., in...)` writes the results that the call uses.
    result,  ///< Result `position` of its one operand, a tuple. It has no code.

    // Writes with a kernel, `run(out, latest, in...)`, in which `out` may be `latest` itself.
    assign_rows,      ///< Replaces some rows of operand 0, a variable.
    accumulate_rows,  ///< Adds to some rows of it.

    // Nodes whose value, if any, is that of operand 0.
    view,     ///< The same elements, perhaps in another shape.
    read,     ///< A variable, as its control inputs left it.
    inspect,  ///< `run(in...)` looks at the value in passing, and may fail the call.
    join,     ///< Waits for its control inputs.

    // What a Session owns beside variables, and a named dequeue.
    queue,
    section,
    runner,
    named_op,
    request,

    // What the runtime does around the steps, to the node's `subject()`.
    dequeue,
    enqueue,
    close,
    observe,
    enter,
};

inline constexpr int max_elementwise_operands = 4;

/// Whether a node is a leaf for some object that the Session owns.
constexpr bool is_object(Role role) noexcept {
    return role == Role::state || role == Role::callable;
}

constexpr bool is_declaration(Role role) noexcept {
    return role >= Role::queue && role <= Role::request;
}

constexpr bool writes_rows(Role role) noexcept {
    return role == Role::assign_rows || role == Role::accumulate_rows;
}

constexpr bool is_write(Role role) noexcept {
    return role == Role::assign || role == Role::accumulate || writes_rows(role);
}

/// Whether a write would undo an earlier one, so that the two need an order.
constexpr bool overwrites(Role role) noexcept {
    return role == Role::assign || role == Role::assign_rows;
}

/// Whether operand 0 stands for a variable itself and not for a value of it.
constexpr bool names_a_variable(Role role) noexcept { return is_write(role) || role == Role::read; }

/// An algebraic fact about an op that lets a plan skip it, or skip an operand's op.
enum class Shortcut : std::uint8_t {
    absent,
    broadcast,
    matrix_transpose,
    one_is_neutral,
    reads_transposed,  ///< A product that can read its operands with their last two axes swapped.
    widening,
    narrowing,       ///< It may be skipped, together with a `widening` of its result.
    window,          ///< Its result lies in operand 0, from where operand 1 says along its `axis`.
    partial_update,  ///< A `PartialUpdate`.
    history,         ///< A `WithHistory`.
    unpacking,       ///< Of a narrow matrix.
};

/// An op's part in control flow.
enum class Control : std::uint8_t {
    absent,
    if_true,         ///< Needs input 1 only if input 0 is true, and input 2 only if it is false.
    if_false,        ///< The other way round.
    conditional,     ///< An effect whose last operand says whether it happens.
    captured,        ///< A loop's body uses its operand.
    draw,            ///< Takes random numbers from operand 0.
    freshness,       ///< Whether a loop draws afresh from operand 0.
    loop,            ///< Runs a plan of its own, which its call may interrupt.
    holds_variable,  ///< Keeps its operand out of training.
};

/// Facts that hold for a node if they hold for anything upstream of it.
enum UpstreamFlag : unsigned {
    upstream_variable = 1U << 0U,
    upstream_effect = 1U << 1U,
    upstream_queue = 1U << 2U,   ///< A look at a queue's state.
    upstream_poison = 1U << 3U,  ///< Already reported, so further errors would only be noise.
    upstream_branch = 1U << 4U,
    upstream_training = 1U << 5U,     ///< Something that inference does otherwise.
    first_upstream_scope = 1U << 6U,  ///< From here on, a bit for each scope that is being built.
};

/// How `vmap` gives an op many slices at once, if the op has no function for that.
enum class BatchRule : std::uint8_t {
    loop,
    leading_axes,  ///< The op, or else its `Batched`, takes one more axis in front.
    first_axis,    ///< Its first axis is a batch already, into which the slices merge.
};

/// The defaults for an op's static members. Each op adds its `name` and `role`.
struct OpBase {
    static constexpr std::string_view label{};  ///< The name that the user declared, if any.
    static constexpr Shortcut shortcut = Shortcut::absent;
    static constexpr Control control = Control::absent;
    static constexpr bool is_effect = false;
    static constexpr bool can_fail = false;
    static constexpr bool is_saved = false;
    static constexpr bool only_moves = false;  ///< It takes 16-bit reals as they are.
    static constexpr unsigned facts = 0;       ///< `UpstreamFlag`s that its role does not imply.

    /// If so, `gradient<I>(dy, y, operands...)` builds the gradient for operand `I`.
    static constexpr bool is_differentiable = true;

    /// In all its real operands together, so that its jvp is the same op on their tangents.
    static constexpr bool is_linear = false;

    static constexpr BatchRule batch_rule = BatchRule::loop;
    /// A bit for each operand that `batch_rule` leaves out.
    static constexpr unsigned shared_operands = 0;
};

/// An element type and a shape.
struct ValueInfo {
    std::string_view element{};
    Index element_bytes = 0;  ///< Zero for a node without a value.
    bool is_floating = false;
    const Dims* dims = nullptr;
    Index static_bytes = 0;  ///< The size in bytes if every run-time size were 1.
    Hash scale = 0;          ///< Equal where the run-time sizes multiply to the same; else 0.
    Hash type = 0;           ///< Equal for equal element types and shapes.
    Hash layout = 0;         ///< Equal for shapes that differ only in leading ones.
};

template <class T, class S>
inline constexpr ValueInfo value_info = [] {
    ValueInfo info{.element = element_name<T>(),
                   .is_floating = Real<T>,
                   .dims = &S::dims,
                   .type = mix(type_hash<T>, type_hash<S>)};
    if constexpr (Half<T>) {
        info.element_bytes = 2;
    } else if constexpr (!std::is_void_v<T>) {
        info.element_bytes = sizeof(T);
    }
    info.static_bytes = info.element_bytes * S::dims.static_size();
    for (int axis = 0; axis < S::rank; ++axis) {
        const Dim& size = S::dims[axis];
        const Hash hash = mix(hash_of(size.formula()), static_cast<Hash>(size.size()));
        if (!size.is_static()) info.scale += hash;
        if (info.layout != 0 || size != 1) info.layout = mix(info.layout, hash);
    }
    return info;
}();

/// A number of any element type, as bits that can be a template argument and be hashed.
template <class T>
constexpr std::uint64_t to_bits(T value) noexcept {
    if constexpr (std::is_floating_point_v<T>) {
        return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    } else {
        return static_cast<std::uint64_t>(value);
    }
}

template <class T>
constexpr T from_bits(std::uint64_t bits) noexcept {
    if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(std::bit_cast<double>(bits));
    } else {
        return static_cast<T>(bits);
    }
}

/// The value of a node whose elements all equal one number that is known while compiling.
struct Uniform {
    bool known = false;
    std::uint64_t bits = 0;
};

struct Record {
    Hash id = 0;
    Hash origin = 0;  ///< The node that this one was made from, as by `after`, or else `id`.
    Hash op_type = 0;
    std::string_view op;
    std::string_view label;
    Role role = Role::kernel;
    Shortcut shortcut = Shortcut::absent;
    Control control = Control::absent;
    bool is_effect = false;
    bool can_fail = false;
    bool is_differentiable = false;
    bool is_saved = false;
    unsigned upstream = 0;
    Uniform uniform{};
    const ValueInfo* value = nullptr;
    const Record* const* inputs = nullptr;  ///< Operands, then inputs that only come first.
    int operand_count = 0;
    int input_count = 0;

    [[nodiscard]] constexpr std::string_view title() const noexcept {
        return label.empty() ? op : label;
    }

    /// Whether a call may end at this node, so that no variable may change before it.
    [[nodiscard]] constexpr bool can_end_call() const noexcept {
        return can_fail || control == Control::loop;
    }

    /// The id of the node that says whether this one happens, or 0.
    [[nodiscard]] constexpr Hash condition() const noexcept {
        return control == Control::conditional ? inputs[operand_count - 1]->id : 0;
    }

    /// The queue, section or request that a coordinating node acts on.
    [[nodiscard]] constexpr const Record* subject() const noexcept { return inputs[operand_count]; }
};

}  // namespace weft::detail
