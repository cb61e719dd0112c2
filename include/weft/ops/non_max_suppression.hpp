#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <weft/core/real.hpp>
#include <weft/ops/elementwise.hpp>
#include <weft/ops/extent.hpp>

namespace weft {
namespace detail {

struct NonMaxSuppression : OpBase {
    static constexpr std::string_view name = "non_max_suppression";
    static constexpr Role role = Role::kernel;
    static constexpr bool can_fail = true;
    static constexpr int cost = 64;

    static Status run(auto out, auto boxes, auto scores, auto most, auto overlap_limit,
                      auto score_limit) noexcept {
        const Index count = out.template extent<2>();
        if (const Status status = check_fits<int>("non_max_suppression: box", count - 1);
            !status.ok())
            return status;
        for (Index line = 0; line < out.template count<0, 2>(); ++line) {
            const auto* const own_boxes = boxes.data + line / out.template extent<1>() * count * 4;
            const auto* const own_scores = scores.data + line * count;

            // The line first holds the candidates, best first. The chosen ones move to its front.
            int* const chosen = out.data + line * count;
            int* end = chosen;
            for (int box = 0; box < count; ++box) {
                if (!is_nan(own_scores[box]) && own_scores[box] > *score_limit.data) *end++ = box;
            }
            std::sort(chosen, end, [&](int a, int b) {
                return own_scores[a] > own_scores[b] || (own_scores[a] == own_scores[b] && a < b);
            });
            int* next = chosen;
            for (const int* box = chosen; box != end && next - chosen < *most.data; ++box) {
                const auto hides = [&](Index better) {
                    return overlap(own_boxes + 4 * better, own_boxes + 4 * Index{*box}) >
                           *overlap_limit.data;
                };
                if (std::none_of(chosen, next, hides)) *next++ = *box;
            }
            std::fill(next, chosen + count, -1);
        }
        return {};
    }

private:
    /// The area of the intersection over that of the union.
    template <class T>
    static T overlap(const T* a, const T* b) noexcept {
        T a_area = 1;
        T b_area = 1;
        T shared = 1;
        for (const int axis : {0, 1}) {
            const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
            const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
            a_area *= a_high - a_low;
            b_area *= b_high - b_low;
            shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), T{0});
        }
        return shared > 0 ? shared / (a_area + b_area - shared) : 0;
    }
};

}  // namespace detail

/// Chooses boxes from the best score down, for each image and class. It passes over a box whose
/// intersection over union with a chosen one exceeds `overlap_limit`, or whose score does not
/// exceed `score_limit`, and stops at `most`, an `int64_t`. Those three are scalars.
///
/// `boxes` is [images, boxes, 4], with two opposite corners each, and `scores` [images, classes,
/// boxes]. The result has the shape of `scores`: the positions of the chosen boxes, and then -1.
template <class Boxes, class Scores, class Most, class OverlapLimit, class ScoreLimit>
constexpr auto non_max_suppression(Boxes, Scores, Most, OverlapLimit, ScoreLimit) noexcept {
    using namespace detail;
    using T = CommonReal<Boxes, Scores, OverlapLimit, ScoreLimit>;
    check_domain<Domain::reals, Boxes, Scores, OverlapLimit, ScoreLimit>();
    check_operands<std::int64_t, Most>();
    using In = AsNode<T, Boxes>;
    using Ranks = AsNode<T, Scores>;
    constexpr bool fit =
        Ranks::rank == 3 && dims_of<In> == Dims{dims_of<Ranks>[0], dims_of<Ranks>[2], 4} &&
        dims_of<Most>.rank + dims_of<OverlapLimit>.rank + dims_of<ScoreLimit>.rank == 0;
    static_assert(detail::holds<(fit || is_poisoned<In> || is_poisoned<Ranks>),
                                shape_text<typename In::Shape>, shape_text<typename Ranks::Shape>>,
                  "weft: non_max_suppression takes boxes [images, boxes, 4], scores [images, "
                  "classes, boxes] and three scalars");
    return make_node<NonMaxSuppression, int, typename Ranks::Shape, fit>(
        In{}, Ranks{}, AsNode<std::int64_t, Most>{}, AsNode<T, OverlapLimit>{},
        AsNode<T, ScoreLimit>{});
}

}  // namespace weft
