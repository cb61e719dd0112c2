#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/attention/backward.hpp>
#include <weft/backend/cpu/attention/forward.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/softmax.hpp>

// Attention as one step. Its operands are [batch, time, heads, depth], and a bias of the scores,
// [batch, heads, queries, keys], which is a scalar if there is none.

namespace weft {
namespace detail {

struct CausalMask {};

/// The score of a key that a query may not attend to.
template <class T>
using Hidden = MakeNode<Constant<to_bits(-positive_infinity<Computed<T>>())>, T, Shape<>>;

/// What `causal_mask` allows, for scores of shape `S`.
template <class S>
constexpr auto so_far() noexcept {
    return expand_dims<1>(iota<S::dims[2]>()) >= iota<S::dims[3]>();
}

/// Attention and its gradient from ordinary ops, which store every weight. Only the derivatives
/// that have no kernel use them. Here the heads come before the time.
template <bool IsCausal, class Q, class K, class V, class Bias, class Dy>
struct UnfusedAttention {
    static constexpr auto turned(auto a) noexcept { return transpose<0, 2, 1, 3>(a); }
    static constexpr auto flipped(auto a) noexcept { return matrix_transpose(a); }

    static constexpr auto q = turned(Q{});
    static constexpr auto k = turned(K{});
    static constexpr auto v = turned(V{});
    static constexpr auto dy = turned(Dy{});

    static constexpr auto weights = [] {
        const auto scores = matmul(q, flipped(k)) + Bias{};
        if constexpr (IsCausal) {
            return masked_softmax(where(so_far<typename decltype(scores)::Shape>(), scores,
                                        Hidden<typename Q::Element>{}));
        } else {
            return masked_softmax(scores);
        }
    }();

    static constexpr auto mean(auto a) noexcept { return sum<-1>(weights * a, keep_dims); }
    static constexpr auto through_softmax(auto a) noexcept { return weights * (a - mean(a)); }

    static constexpr auto of_weights = matmul(dy, flipped(v));
    static constexpr auto of_scores = through_softmax(of_weights);

    /// The gradient for operand `I` of `AttentionGradient`, from those for its three results.
    template <int I>
    static constexpr auto second(auto for_queries, auto for_keys, auto for_values) noexcept {
        const auto for_dscores =
            matmul(turned(for_queries), flipped(k)) + matmul(q, flipped(turned(for_keys)));
        const auto for_dweights = through_softmax(for_dscores);
        const auto for_scores = through_softmax(for_dscores * (of_weights - mean(of_weights)) -
                                                of_weights * mean(for_dscores) +
                                                matmul(dy, flipped(turned(for_values))));
        if constexpr (I == 0) {
            return turned(matmul(for_scores, k) + matmul(of_scores, turned(for_keys)));
        } else if constexpr (I == 1) {
            return turned(matmul(flipped(for_scores), q) +
                          matmul(flipped(of_scores), turned(for_queries)));
        } else if constexpr (I == 2) {
            return turned(matmul(flipped(for_dweights), dy));
        } else if constexpr (I == 3) {
            return for_scores;
        } else {
            return turned(matmul(for_dweights, v) + matmul(weights, turned(for_values)));
        }
    }
};

template <bool IsCausal>
struct AttentionBase : OpBase {
    static constexpr Role role = Role::kernel;
    static constexpr bool is_divisible = true;

    template <class A>
    static constexpr Index depth_of = A::Shape::dims[3].size();

    /// Head `index` counts through the batch.
    template <class A>
    static Index start_of(const A& a, Index index) noexcept {
        const Index heads = a.template extent<2>();
        return index / heads * a.template count<1>() + index % heads * depth_of<A>;
    }

    template <class A>
    static auto matrix_of(const A& a, Index index) noexcept {
        return kernels::gemm::Matrix<typename A::Element>{a.data + start_of(a, index),
                                                          a.template count<2>(), 1};
    }

    template <class Q, class Bias>
    static auto head_of(const Q& q, const auto& k, const auto& v, const Bias& bias,
                        Index index) noexcept {
        kernels::attention::Head<typename Q::Element> head{matrix_of(q, index),
                                                           matrix_of(k, index),
                                                           matrix_of(v, index),
                                                           {},
                                                           q.template extent<1>(),
                                                           k.template extent<1>(),
                                                           IsCausal};
        if constexpr (Bias::Shape::rank > 0) {
            const Index heads = q.template extent<2>();
            const auto sizes = bias.all();
            const Index matrix = index / heads % sizes[0] * sizes[1] + index % heads % sizes[1];
            head.bias = {bias.data + matrix * bias.template count<2>(),
                         sizes[2] == 1 ? 0 : sizes[3], 1};
        }
        return head;
    }

    template <class Q, class V>
    static constexpr kernels::Cycles forward_cycles(const Q& q, const V& v) noexcept {
        // An exponential costs about as much as 16 multiply-adds.
        return q.template extent<0>() * q.template extent<2>() *
               kernels::gemm_cost<typename Q::Element>(
                   q.template extent<1>(), v.template extent<1>(), depth_of<Q> + depth_of<V> + 16);
    }
};

/// The gradients for the queries, the keys and the values, end to end. After the operands of
/// `Attention` come the gradient for its result, and that result.
template <bool IsCausal>
struct AttentionGradient : AttentionBase<IsCausal> {
    using Base = AttentionBase<IsCausal>;
    static constexpr std::string_view name = "attention_gradient";

    template <class Q, class V>
    using Code = kernels::attention::Backward<typename Q::Element, Base::template depth_of<Q>,
                                              Base::template depth_of<V>>;

    template <class Q, class V>
    static constexpr Index scratch_bytes(auto, Q, auto, V, auto...) noexcept {
        return sizeof(Code<Q, V>);
    }

    static constexpr kernels::Cycles cycles(auto, auto q, auto, auto v, auto...) noexcept {
        return 3 * Base::forward_cycles(q, v);
    }

    template <class Q, class V>
    static void run(auto out, Q q, auto k, V v, auto bias, auto dy, auto y, void* scratch,
                    kernels::Part part) noexcept {
        const kernels::Range own = part.of(q.template extent<0>() * q.template extent<2>());
        auto* const of_keys = out.data + Index{q.count()};
        for (Index head = own.first; head < own.end(); ++head) {
            static_cast<Code<Q, V>*>(scratch)->run(
                Base::head_of(q, k, v, bias, head),
                {Base::matrix_of(y, head), Base::matrix_of(dy, head),
                 out.data + Base::start_of(q, head), of_keys + Base::start_of(k, head),
                 of_keys + Index{k.count()} + Base::start_of(v, head)});
        }
    }

    /// The part of a value like this op's that belongs to operand `I`.
    template <int I, class... A>
    static constexpr auto part_for(auto packed, List<A...>) noexcept {
        constexpr Dim counts[] = {dims_of<A>.element_count()...};
        constexpr Dim offset = (I > 0 ? counts[0] : 0) + (I > 1 ? counts[1] : 0);
        return reshape_to<typename TypeAt<I, A...>::Shape>(
            window<0, offset, counts[I], false>(packed));
    }

    /// The result of `Attention` only saves work: `second` counts what flows through it.
    template <int I, class Q, class K, class V, class Bias, class Dy>
    static constexpr auto gradient(auto upstream, auto, Q, K, V, Bias, Dy, auto) noexcept {
        constexpr List<Q, K, V> operands;
        return UnfusedAttention<IsCausal, Q, K, V, Bias, Dy>::template second<I>(
            part_for<0>(upstream, operands), part_for<1>(upstream, operands),
            part_for<2>(upstream, operands));
    }
};

template <bool IsCausal>
struct Attention : AttentionBase<IsCausal> {
    using Base = AttentionBase<IsCausal>;
    static constexpr std::string_view name = "attention";
    static constexpr BatchRule batch_rule = BatchRule::first_axis;
    static constexpr unsigned shared_operands = 0b1000;

    template <class Q, class V>
    using Code = kernels::attention::Forward<typename Q::Element, Base::template depth_of<Q>,
                                             Base::template depth_of<V>>;

    template <class Q, class V>
    static constexpr Index scratch_bytes(auto, Q, auto, V, auto) noexcept {
        return sizeof(Code<Q, V>);
    }

    static constexpr kernels::Cycles cycles(auto, auto q, auto, auto v, auto) noexcept {
        return Base::forward_cycles(q, v);
    }

    template <class Q, class V>
    static void run(auto out, Q q, auto k, V v, auto bias, void* scratch,
                    kernels::Part part) noexcept {
        constexpr Index block = kernels::attention::query_block<typename Q::Element>;
        const kernels::Range queries{0, q.template extent<1>()};
        const Index blocks = round_up(queries.size, block) / block;
        const kernels::Range own =
            part.of(q.template extent<0>() * q.template extent<2>() * blocks);
        for (Index unit = own.first; unit < own.end(); ++unit) {
            static_cast<Code<Q, V>*>(scratch)->run(Base::head_of(q, k, v, bias, unit / blocks),
                                                   queries.part(unit % blocks * block, block),
                                                   out.data + Base::start_of(out, unit / blocks),
                                                   out.template count<2>());
        }
    }

    template <int I, class Dy, class Q, class K, class V, class Bias>
    static constexpr auto gradient(Dy dy, auto y, Q q, K k, V v, Bias bias) noexcept {
        if constexpr (I == 3) {
            return UnfusedAttention<IsCausal, Q, K, V, Bias, Dy>::of_scores;
        } else {
            using Op = AttentionGradient<IsCausal>;
            constexpr Dim count = dims_of<Q>.element_count() + dims_of<K>.element_count() +
                                  dims_of<V>.element_count();
            return Op::template part_for<I>(make_node<Op, typename Q::Element, ShapeOf<count>>(
                                                q, k, v, bias, dy, stop_gradient(y)),
                                            list(q, k, v));
        }
    }
};

/// A mask or a bias as the operand of `Attention`.
template <class T, Dim Keys, class A>
constexpr auto as_score_bias(A a) noexcept {
    if constexpr (std::same_as<typename A::Element, bool>) {
        return as_score_bias<T, Keys>(where(a, 0_w, Hidden<T>{}));
    } else {
        constexpr const Dims& dims = A::Shape::dims;
        return stretch_to<ShapeOf<dims.from_back(3), dims.from_back(2), dims.from_back(1), Keys>>(
            a);
    }
}

/// Each head of some keys or values, once for each of the `Heads` of the queries that share it.
template <Dim Heads, class A>
constexpr auto repeat_heads(A a) noexcept {
    constexpr const Dims& dims = A::Shape::dims;
    if constexpr (dims[2] == Heads) {
        return a;
    } else {
        using Groups = ShapeOf<dims[0], dims[1], dims[2], Heads.size() / dims[2].size(), dims[3]>;
        return reshape_to<ShapeFrom<dims.with(2, Heads)>>(stretch_to<Groups>(expand_dims<3>(a)));
    }
}

template <bool IsCausal, class Q, class K, class V, class... Masks>
constexpr auto attend(List<Masks...>) noexcept {
    using T = typename Q::Element;
    constexpr Dims q = dims_of<Q>;
    constexpr Dims k = dims_of<K>;
    constexpr Dims v = dims_of<V>;
    constexpr bool sound =
        !is_poisoned<Q> && !is_poisoned<K> && !is_poisoned<V> && !(is_poisoned<Masks> || ...);
    constexpr bool are_grouped =
        q[2].size() > 0 && k[2].size() > 0 && q[2].size() % k[2].size() == 0;
    constexpr bool fit = q.rank == 4 && k == q.with(1, k[1]).with(2, are_grouped ? k[2] : q[2]) &&
                         v == k.with(3, v[3]) && q[3].size() > 0 && v[3].size() > 0;
    static_assert(detail::holds<(!sound || fit), shape_text<typename Q::Shape>,
                                shape_text<typename K::Shape>, shape_text<typename V::Shape>>,
                  "weft: attention takes queries, keys and values of [batch, time, heads, depth], "
                  "with static depths, and as many keys as values");
    constexpr bool masks_fit = ((broadcasts_to(dims_of<Masks>, {q[0], q[2], q[1], k[1]}) &&
                                 (std::same_as<typename Masks::Element, T> ||
                                  std::same_as<typename Masks::Element, bool>)) &&
                                ...);
    static_assert(
        detail::holds<(!sound || !fit || masks_fit), shape_text<typename Masks::Shape>...>,
        "weft: attention takes causal_mask, and bool masks or biases of its element type "
        "that broadcast to [batch, heads, queries, keys]");

    using S = ShapeFrom<q.with(3, v[3])>;
    if constexpr (!sound || !fit || !masks_fit) {
        return Poison<T, S>{};
    } else if constexpr (sizeof...(Masks) == 0) {
        return make_node<Attention<IsCausal>, T, S>(Q{}, repeat_heads<q[2]>(K{}),
                                                    repeat_heads<q[2]>(V{}),
                                                    MakeNode<Constant<0>, T, Shape<>>{});
    } else {
        return make_node<Attention<IsCausal>, T, S>(Q{}, repeat_heads<q[2]>(K{}),
                                                    repeat_heads<q[2]>(V{}),
                                                    (as_score_bias<T, k[1]>(Masks{}) + ...));
    }
}

}  // namespace detail

/// An option of `attention` and `multi_head_attention`: query `i` attends only to the keys up to
/// `i`.
inline constexpr detail::CausalMask causal_mask{};

/// `softmax(query . key) . value` for each head, in memory that grows only with the length, as does
/// that of its gradient. The operands and the result are [batch, time, heads, depth]. It does not
/// scale the scores, so multiply the query by `1 / sqrt(depth)` first. Keys and values may have
/// fewer heads, each of which then serves as many neighbouring heads of the query.
///
/// Further arguments are `causal_mask`, `bool` masks that are true where attention is allowed, and
/// biases of the scores. They broadcast to [batch, heads, queries, keys]. A query that may attend
/// to nothing gives zeros. The gradient for a bias, and a second derivative, store every weight.
template <class Query, class Key, class Value, class... Masks>
constexpr auto attention(Query, Key, Value, Masks...) noexcept {
    using T = detail::CommonReal<Query, Key, Value>;
    detail::check_domain<detail::Domain::reals, Query, Key, Value>();
    constexpr auto given =
        detail::filter<!std::same_as<Masks, detail::CausalMask>...>(List<Masks...>{});
    return detail::attend<(std::same_as<Masks, detail::CausalMask> || ...),
                          detail::AsNode<T, Query>, detail::AsNode<T, Key>,
                          detail::AsNode<T, Value>>(
        []<class... A>(List<A...>) { return list(detail::operand(A{})...); }(given));
}

}  // namespace weft
