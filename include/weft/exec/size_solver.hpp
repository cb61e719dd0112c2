#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/postfix.hpp>
#include <weft/core/status.hpp>
#include <weft/core/str_cat.hpp>
#include <weft/exec/frame.hpp>
#include <weft/graph/definition.hpp>
#include <weft/graph/size_names.hpp>

namespace weft::detail {

template <class = OnDemand>
[[noreturn, gnu::cold]] void refuse_feed(std::string_view title, const Dims& shape,
                                         std::initializer_list<StrPiece> given) {
    raise<InvalidArgumentError>(
        {"weft: '", title, "' has shape ", to_string(shape), ", but ", str_cat(given)});
}

template <class = OnDemand>
[[noreturn, gnu::cold]] void refuse_disagreement(std::string_view size, Index first,
                                                 std::string_view first_giver, Index second,
                                                 std::string_view second_giver) {
    if (first_giver.empty()) {
        raise<InvalidArgumentError>({"weft: the Session's size '", size, "' is ", first,
                                     ", but the feed of '", second_giver, "' makes it ", second});
    }
    raise<InvalidArgumentError>({"weft: feeds disagree on the size '", size, "': ", first, " for '",
                                 first_giver, "', ", second, " for '", second_giver, "'"});
}

/// The texts for messages about a node, kept apart so that a binary holds no more of its record.
template <class Node>
struct NodeText {
    static constexpr std::string_view title = record_of<Node>.title();

    [[noreturn]] static void refuse(std::initializer_list<StrPiece> given) {
        refuse_feed(title, Node::Shape::dims, given);
    }
};

/// Works out a call's run-time sizes from the settled ones and its feeds, and throws where they do
/// not fit.
///
/// With `Limits`, whose array `most` bounds each size, it never throws or allocates, and keeps the
/// first misfit as its `status`.
template <class Plan, class Names = NoSizeNames, class Limits = void>
class SizeSolver {
public:
    explicit SizeSolver(Frame<Plan>& frame, SettledSizes<Names> settled = {})
        : sizes_(frame.sizes), settled_(settled) {
        sizes_.fill(unknown);
        if constexpr (!Names::names.empty()) evaluate_formulas(Source::settled);
    }

    [[nodiscard]] const Status& status() const noexcept { return status_; }

    /// Takes the sizes that a feed states.
    template <class Node, std::size_t Count>
    void take(const std::array<Index, Count>& given) {
        constexpr auto positions = size_positions(Plan::table, Node::Shape::dims);
        const auto wanted = Extents<typename Node::Shape>{}.all();
        for (std::size_t axis = 0; axis != Count; ++axis) {
            if (positions[axis] != none) {
                give(positions[axis], given[axis], NodeText<Node>::title);
            } else if (given[axis] != wanted[axis]) {
                refuse({Status::Code::wrong_size, NodeText<Node>::title, given[axis]},
                       [&] { NodeText<Node>::refuse({"its feed has ", to_string(given)}); });
            }
        }
    }

    /// Finds the size that a feed's element count implies, or checks the count. A feed with two
    /// open sizes must wait for the others, unless this is its `last_chance`.
    template <class Node>
    void infer(Index count, bool last_chance) {
        constexpr auto positions = size_positions(Plan::table, Node::Shape::dims);
        constexpr bool has_one_size = Node::Shape::dims.dynamic_count() == 1;
        Index unit = Fixed<Node::Shape::dims.static_size()>{};
        int open = none;
        int open_count = 0;
        for (const int position : positions) {
            if (position == none) continue;
            // A single size is worked out afresh, so that a mismatch is told as a disagreement.
            if (size(position) == unknown || (has_one_size && unit != 0)) {
                open = position;
                ++open_count;
            } else {
                unit = checked_product(unit, size(position));
            }
        }
        if (open_count > 1 || (open_count == 1 && unit == 0)) {
            if (last_chance) settle<Node>(count, unit, positions);
            return;
        }
        if (open_count == 0 ? count != unit : count % unit != 0) refuse_count<Node>(count);
        if (open_count == 1) give(open, count / unit, NodeText<Node>::title);
    }

    /// Evaluates the sizes that are formulas.
    void finish() {
        if constexpr (!tokens.empty()) evaluate_formulas(Source::formula);
    }

private:
    static constexpr Index unknown = -1;
    static constexpr const auto& table = Plan::table;
    static constexpr std::size_t size_count = table.sizes.size;

    static constexpr auto names = [] {
        std::array<std::string_view, size_count> all;
        for (std::size_t i = 0; i < size_count; ++i) all[i] = table.sizes.at[i]->formula();
        return all;
    }();

    enum class Source : std::uint8_t { feed, settled, formula };

    static constexpr auto sources = [] {
        std::array<Source, size_count> all{};
        for (std::size_t i = 0; i < size_count; ++i) {
            const Dim& size = *table.sizes.at[i];
            if (!is_dim_name(names[i]) && follows_from_names(table, size, Names::names))
                all[i] = Source::formula;
            if (SettledSizes<Names>::settles(size)) all[i] = Source::settled;
        }
        return all;
    }();

    static constexpr bool is_derived(std::size_t i) noexcept { return sources[i] != Source::feed; }

    /// The settled names are numbered after the plan's sizes.
    static constexpr Postfix program_of(std::size_t i) noexcept {
        return {*table.sizes.at[i], [](std::string_view name) {
                    const int settled = SettledSizes<Names>::position(name);
                    return settled == none ? find_size(table, dim_named(name))
                                           : table.sizes.size + settled;
                }};
    }

    Index value_of(Index name) noexcept {
        if constexpr (!Names::names.empty()) {
            if (name >= Index{size_count}) return settled_.values[name - Index{size_count}];
        }
        return size(static_cast<int>(name));
    }

    /// Where each size's tokens start among all of them. A size that feeds give has none.
    static constexpr auto starts = [] {
        std::array<std::size_t, size_count + 1> all{};
        for (std::size_t i = 0; i < size_count; ++i)
            all[i + 1] = all[i] + (is_derived(i) ? program_of(i).tokens().size() : 0);
        return all;
    }();

    static constexpr auto tokens = [] {
        std::array<Token, starts.back()> all;
        for (std::size_t i = 0; i < size_count; ++i) {
            if (is_derived(i)) std::ranges::copy(program_of(i).tokens(), all.data() + starts[i]);
        }
        return all;
    }();

    void evaluate_formulas(Source wanted) {
        for (std::size_t i = 0; i < size_count && status_.ok(); ++i) {
            if (sources[i] != wanted) continue;
            const int position = static_cast<int>(i);
            const Index total =
                evaluate<OnNumbers>(std::span(tokens).subspan(starts[i], starts[i + 1] - starts[i]),
                                    [this](Index named) { return value_of(named); });
            if (total < 0) {
                refuse({Status::Code::wrong_size, name(position), total}, [&] {
                    raise<InvalidArgumentError>(
                        {wanted == Source::settled
                             ? "weft: the Session's sizes make the size '"
                             : "weft: a feed is too short: it makes the size '",
                         name(position), "' ", total});
                });
            }
            give(position, total, wanted == Source::settled ? "" : "the other feeds");
        }
    }

    static std::string_view name(int position) noexcept {
        return names[static_cast<std::size_t>(position)];
    }

    void refuse([[maybe_unused]] const Status& mismatch, [[maybe_unused]] auto throw_error) {
        if constexpr (std::is_void_v<Limits>) {
            throw_error();
        } else if (status_.ok()) {
            status_ = mismatch;
        }
    }

    Index& size(int position) noexcept { return sizes_[static_cast<std::size_t>(position)]; }

    void give(int position, Index value, std::string_view giver) {
        if constexpr (!std::is_void_v<Limits>) {
            if (const Index most = Limits::most[static_cast<std::size_t>(position)]; value > most) {
                return refuse({Status::Code::too_many_rows, name(position), value, most}, [] {});
            }
        }
        std::string_view& first_giver = givers_[static_cast<std::size_t>(position)];
        if (size(position) == unknown) {
            size(position) = value;
            first_giver = giver;
        } else if (size(position) != value) {
            refuse({Status::Code::wrong_size, giver, value}, [&] {
                refuse_disagreement(name(position), size(position), first_giver, value, giver);
            });
        }
    }

    /// An empty feed makes its open sizes 0. Any other cannot tell them apart.
    template <class Node>
    void settle(Index count, Index unit, const std::array<int, max_rank>& positions) {
        if (count != 0 && unit == 0) refuse_count<Node>(count);
        if (count != 0) {
            refuse({Status::Code::wrong_size, NodeText<Node>::title, count}, [] {
                NodeText<Node>::refuse(
                    {"a flat feed cannot give two run-time sizes; feed a Tensor"});
            });
        }
        for (const int position : positions) {
            if (position != none && size(position) == unknown) {
                give(position, 0, NodeText<Node>::title);
            }
        }
    }

    template <class Node>
    void refuse_count(Index count) {
        refuse({Status::Code::wrong_size, NodeText<Node>::title, count},
               [=] { NodeText<Node>::refuse({"its feed has ", count, " elements"}); });
    }

    std::array<Index, size_count>& sizes_;
    SettledSizes<Names> settled_;
    std::array<std::string_view, size_count> givers_;  ///< Empty for a settled size.
    Status status_;
};

}  // namespace weft::detail
