#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include <weft/graph/constant.hpp>
#include <weft/mpi/link.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/logic.hpp>

// Every rank must run these nodes, and each blocks its call until they have. A gradient through one
// is that of the sum of all the ranks' losses.

namespace weft {
namespace detail::mpi {

template <class Op, class A>
using Linked = MakeNode<Op, typename A::Element, typename A::Shape, LinkNode, A>;

struct OwnRank : LinkedOp {
    static constexpr std::string_view name = "mpi_rank";

    static void run(auto out, auto link) noexcept {
        *out.data = object_at<Link>(link).channel().rank();
    }
};

using RankNode = MakeNode<OwnRank, int, Shape<>, LinkNode>;

/// Zeros on a rank whose batch only stands in for one.
struct UnlessIdle : LinkedOp {
    static constexpr std::string_view name = "mpi_unless_idle";

    template <class Out>
    static void run(Out out, auto link, auto in) noexcept {
        if (object_at<Link>(link).channel().is_idle) {
            std::fill(out.begin(), out.end(), typename Out::Element{0});
        } else {
            std::copy(in.begin(), in.end(), out.data);
        }
    }

    template <int, class Dy>
    static constexpr auto gradient(Dy, auto...) noexcept {
        return Linked<UnlessIdle, Dy>{};
    }
};

struct AllReduce : LinkedOp {
    static constexpr std::string_view name = "mpi_all_reduce";

    static void run(auto out, auto leaf, auto in) noexcept {
        with_link(leaf, [&](Link& link) {
            link.enter(size_to_check(in)).sum(in.data, out.data, in.count());
        });
    }

    template <int, class Dy>
    static constexpr auto gradient(Dy, auto...) noexcept {
        return Linked<AllReduce, Dy>{};
    }
};

template <int Root>
struct FromRank : LinkedOp {
    static constexpr std::string_view name = "mpi_broadcast";

    static void run(auto out, auto leaf, auto in) noexcept {
        with_link(leaf, [&](Link& link) {
            const Channel& channel = link.enter(size_to_check(in));
            if (Root >= channel.size()) {
                throw InvalidArgumentError(str_cat({"weft: cannot broadcast from rank ", Root,
                                                    " among ", channel.size(), " ranks"}));
            }
            if (channel.rank() == Root) std::copy(in.begin(), in.end(), out.data);
            channel.broadcast(std::as_writable_bytes(elements(out)), Root);
        });
    }

    template <int, class Dy>
    static constexpr auto gradient(Dy, auto...) noexcept {
        return where(RankNode{} == scalar<Root>, Linked<AllReduce, Dy>{}, 0_w);
    }
};

struct AllGather : LinkedOp {
    static constexpr std::string_view name = "mpi_all_gather";

    template <class Out>
    static void run(Out out, auto leaf, auto in) noexcept {
        with_link(leaf, [&](Link& link) {
            const Channel& channel = link.enter(size_to_check(in));
            const Index room = out.template extent<0>();
            if (room < channel.size()) {
                throw InvalidArgumentError(str_cat({"weft: all_gather has room for ", room,
                                                    " ranks, but there are ", channel.size()}));
            }
            channel.gather(in.data, out.data, in.count());
            std::fill(out.data + channel.size() * Index{in.count()}, out.end(),
                      typename Out::Element{0});
        });
    }

    template <int, class Dy>
    static constexpr auto gradient(Dy, auto...) noexcept {
        return gather(Linked<AllReduce, Dy>{}, RankNode{});
    }
};

}  // namespace detail::mpi

namespace mpi {

/// The sum of `a` over the ranks, element by element.
template <class A>
constexpr auto all_reduce(A a) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::numbers>(a));
    return detail::mpi::Linked<detail::mpi::AllReduce, In>{};
}

/// The value that `a` has on rank `Root`.
template <int Root = 0, Operand A>
    requires(Root >= 0)
constexpr auto broadcast(A a) noexcept {
    return detail::mpi::Linked<detail::mpi::FromRank<Root>, decltype(detail::operand(a))>{};
}

/// Each rank's `a`, along a new first axis of size `Room`. That is at least the number of ranks,
/// and the rest is zeros, so one graph serves jobs of several sizes.
template <Dim Room, class A>
    requires(Room.size() >= 0)
constexpr auto all_gather(A a) noexcept {
    using In = decltype(detail::operand(a));
    using Row = decltype(expand_dims<0>(In{}));
    return detail::make_node<detail::mpi::AllGather, typename In::Element,
                             detail::ShapeFrom<Row::Shape::dims.with(0, Room)>,
                             (Row::rank > In::rank)>(detail::mpi::LinkNode{}, In{});
}

}  // namespace mpi
}  // namespace weft
