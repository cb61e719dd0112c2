#pragma once

#include <cstddef>
#include <exception>
#include <iterator>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/io/csv/columns.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/table_reader.hpp>

namespace weft::detail::csv {

/// As everywhere in weft, one value stands by itself and several make a tuple.
template <class... Values>
auto& unwrapped(std::tuple<Values...>& values) noexcept {
    if constexpr (sizeof...(Values) == 1) {
        return std::get<0>(values);
    } else {
        return values;
    }
}

/// One pass over a file, which keeps the current row's values or its error.
template <class... Components>
class Pass {
public:
    using Row = std::tuple<typename Components::value_type...>;

    Pass(const io::CsvFile& file, const std::tuple<Components...>& components)
        : components_(components), table_(open_table(file, selection())) {
        advance();
    }

    [[nodiscard]] bool ended() const noexcept { return ended_; }
    [[nodiscard]] std::size_t line() const noexcept { return line_; }

    Row& row() {
        if (error_) std::rethrow_exception(error_);
        return row_;
    }

    /// A bad row costs only itself. A file that cannot be read further gives one error, then ends.
    void advance() {
        error_ = nullptr;
        try {
            ended_ = std::exchange(unreadable_, true) || !table_->next();
            if (ended_) return;
            unreadable_ = false;
            line_ = table_->line();
            table_->check_row();
            read(std::index_sequence_for<Components...>{});
        } catch (const Error&) {
            error_ = std::current_exception();
        }
    }

private:
    [[nodiscard]] Selection selection() const {
        Selection chosen;
        std::apply([&](const auto&... each) { (each.select(chosen), ...); }, components_);
        return chosen;
    }

    template <std::size_t... I>
    void read(std::index_sequence<I...>) {
        std::size_t field = 0;
        (std::get<I>(components_).read(*table_, field, std::get<I>(row_)), ...);
    }

    Row row_;
    std::tuple<Components...> components_;
    std::unique_ptr<Table> table_;
    std::exception_ptr error_;
    std::size_t line_ = 0;
    bool unreadable_ = false;
    bool ended_ = false;
};

}  // namespace weft::detail::csv

namespace weft::io {

/// The rows of a CSV file, from `csv_rows`: a C++20 input range that reads the file anew in each
/// pass. Hold it in `auto`. Threads may make separate passes at once, and an iterator may outlive
/// the range.
template <class... Components>
class CsvRows {
    using Pass = detail::csv::Pass<Components...>;

public:
    /// A `std::tuple` of the components' values, or the only one by itself.
    using value_type = std::remove_reference_t<decltype(detail::csv::unwrapped(
        std::declval<typename Pass::Row&>()))>;

    /// One pass over the file, for one thread at a time.
    class Iterator {
    public:
        using value_type = CsvRows::value_type;
        using difference_type = std::ptrdiff_t;
        using iterator_concept = std::input_iterator_tag;

        /// Throws the row's error, if it has one. The values are valid until `++`, and may be
        /// changed or moved from.
        value_type& operator*() const { return detail::csv::unwrapped(pass_->row()); }

        /// Blocks to read the next row, also after a bad one. Once its buffers fit the rows, it
        /// allocates nothing for plain numbers and labels.
        Iterator& operator++() {
            pass_->advance();
            return *this;
        }
        void operator++(int) { ++*this; }

        /// The line on which the row starts, counted from 1.
        [[nodiscard]] std::size_t line() const noexcept { return pass_->line(); }

        bool operator==(std::default_sentinel_t) const noexcept { return pass_->ended(); }

    private:
        friend CsvRows;
        explicit Iterator(std::unique_ptr<Pass> pass) noexcept : pass_(std::move(pass)) {}

        std::unique_ptr<Pass> pass_;
    };

    explicit CsvRows(CsvFile file, Components... components)
        : file_(std::move(file)), components_(std::move(components)...) {}

    /// Opens the file and finds its header, which blocks and allocates. Throws `NotFoundError` for
    /// a missing file, and `InvalidArgumentError` for a missing column.
    [[nodiscard]] Iterator begin() const {
        return Iterator(std::make_unique<Pass>(file_, components_));
    }
    [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

private:
    CsvFile file_;
    std::tuple<Components...> components_;
};

}  // namespace weft::io
