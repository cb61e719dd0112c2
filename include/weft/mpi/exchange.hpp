#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/graph/after.hpp>
#include <weft/mpi/buckets.hpp>
#include <weft/mpi/link.hpp>
#include <weft/nn/optimizer_rows.hpp>

// The nodes of a mean over the ranks. Each bucket has one that sends it, and each value one that
// receives it. The receivers all follow one join of the senders. A plan keeps the order in which a
// walk from the roots finishes nodes, so it sends each bucket as soon as it is computed, computes
// the next one meanwhile, and waits only after the last has left.

namespace weft {
namespace mpi {

/// How values travel between the ranks.
struct Packing {
    /// Small values wait for one another until they fill so many bytes.
    std::ptrdiff_t bucket_bytes = std::ptrdiff_t{256} * 1024;

    /// The most different rows of one embedding that all ranks together look up in a step. The
    /// update's work is in proportion to it. 0 stands for the whole table.
    std::ptrdiff_t most_rows = 0;
};

}  // namespace mpi

namespace detail::mpi {

struct Send : LinkedOp {
    static constexpr std::string_view name = "mpi_send";

    static void run(auto out, auto leaf, auto factor, auto weight, auto... values) noexcept {
        with_link(leaf, [&](Link& link) {
            const Channel& channel = link.enter(size_to_check(values...));
            const auto [ticket, transfer] = link.next_transfer();
            transfer.start(channel, {*factor.data, *weight.data}, {elements(values)...});
            *out.data = ticket;
        });
    }
};

template <Index Offset>
struct Receive : LinkedOp {
    static constexpr std::string_view name = "mpi_receive";

    static void run(auto out, auto leaf, auto ticket) noexcept {
        with_link(leaf,
                  [&](Link& link) { link.transfer(*ticket.data).finish(Offset, elements(out)); });
    }
};

struct SendRows : LinkedOp {
    static constexpr std::string_view name = "mpi_send_rows";

    static void run(auto out, auto leaf, auto factor, auto weight, auto numbers,
                    auto rows) noexcept {
        with_link(leaf, [&](Link& link) {
            const Channel& channel = link.enter();
            const auto [ticket, transfer] = link.next_transfer();
            transfer.start_rows(channel, {*factor.data, *weight.data}, elements(numbers), rows.data,
                                rows.template count<1>());
            *out.data = ticket;
        });
    }
};

struct ReceiveRowNumbers : LinkedOp {
    static constexpr std::string_view name = "mpi_receive_row_numbers";

    static void run(auto out, auto leaf, auto ticket) noexcept {
        with_link(leaf,
                  [&](Link& link) { link.transfer(*ticket.data).finish_numbers(elements(out)); });
    }
};

/// Its last operand is the rows' numbers, which must have come.
struct ReceiveRows : LinkedOp {
    static constexpr std::string_view name = "mpi_receive_rows";

    static void run(auto out, auto leaf, auto ticket, auto) noexcept {
        with_link(leaf, [&](Link& link) {
            link.transfer(*ticket.data).finish_rows(elements(out), out.template count<1>());
        });
    }
};

/// The link, once all buckets have left. The variables among its inputs must be equal on all ranks.
struct AllSent : OpBase {
    static constexpr std::string_view name = "mpi_all_sent";
    static constexpr Role role = Role::join;
};

/// The means of `Values`, in the order in which they are sent. `Factor` and `Weight` are the nodes
/// of a `Share`.
template <weft::mpi::Packing Options, class Factor, class Weight, class Values, class Replicas>
class Exchange;

template <weft::mpi::Packing Options, class Factor, class Weight, class... Value, class... Replica>
class Exchange<Options, Factor, Weight, List<Value...>, List<Replica...>> {
    /// Rows are sent unchecked, so their table must have the same sizes on all ranks.
    template <class A>
    static constexpr bool has_rows =
        is_sparse<A> && (is_static_shape<typename A::Shape> ||
                         !all_of({!std::is_same_v<typename A::Shape, typename Replica::Shape>...}));

    static constexpr BucketPlan<sizeof...(Value)> buckets{
        {Parcel{Value::Shape::dims.static_size(), sizeof(typename Value::Element),
                has_rows<Value> || !is_static_shape<typename Value::Shape>}...},
        Options.bucket_bytes};

    template <class Op, class... A>
    using Sending = MakeNode<Op, Ticket, Shape<>, LinkNode, Factor, Weight, A...>;

    template <std::size_t First, std::size_t... I>
    static constexpr auto send(std::index_sequence<I...>) noexcept {
        using A = TypeAt<First, Value...>;
        if constexpr (has_rows<A>) {
            return Sending<SendRows, typename SparseRows<A>::Distinct,
                           typename SparseRows<A>::Sums>{};
        } else {
            return Sending<Send, TypeAt<First + I, Value...>...>{};
        }
    }

    template <std::size_t B>
    using TicketOf = decltype(send<buckets.first[B]>(
        std::make_index_sequence<buckets.first[B + 1] - buckets.first[B]>{}));

    template <std::size_t... B>
    static auto join_senders(std::index_sequence<B...>)
        -> Defined<Definition<AllSent, ObjectAddress, Shape<>, List<LinkNode>,
                              List<TicketOf<B>..., typename Replica::Handle...>>>;

    using Sent = decltype(join_senders(std::make_index_sequence<buckets.count>{}));

    /// A sparse gradient stays one, so that an optimizer can leave the other rows alone.
    template <std::size_t I, class A>
    static constexpr auto receive() noexcept {
        using T = typename A::Element;
        using From = TicketOf<buckets.bucket_of[I]>;
        if constexpr (has_rows<A>) {
            constexpr Dim all = A::Shape::dims[0];
            constexpr Dim rows = Options.most_rows > 0 ? smaller(Options.most_rows, all) : all;
            using Numbers = MakeNode<ReceiveRowNumbers, std::int64_t, ShapeOf<rows>, Sent, From>;
            using Rows = MakeNode<ReceiveRows, T, RowsShape<A, Numbers>, Sent, From, Numbers>;
            return MakeNode<LookupGradient, T, typename A::Shape, Rows, Numbers>{};
        } else {
            return MakeNode<Receive<buckets.offset_of[I]>, T, typename A::Shape, Sent, From>{};
        }
    }

    template <std::size_t... I>
    static auto receive_all(std::index_sequence<I...>) -> List<decltype(receive<I, Value>())...>;

public:
    using Means = decltype(receive_all(std::index_sequence_for<Value...>{}));
};

}  // namespace detail::mpi
}  // namespace weft
