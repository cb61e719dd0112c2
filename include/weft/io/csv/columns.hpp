#pragma once

#include <concepts>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/spelling.hpp>
#include <weft/io/csv/table.hpp>
#include <weft/io/excerpt.hpp>

// What a component of a row is made from. Each kind has a `value_type`, adds its columns to a
// Selection, and reads as many fields of a Table's row.

namespace weft::detail::csv {

template <class T>
concept CellNumber = Element<T> && !Half<T>;

template <class T>
concept CellValue = CellNumber<T> || std::same_as<T, std::string>;

template <class C>
concept Component = requires(const C component, Selection selection, Table& table,
                             std::size_t field, typename C::value_type value) {
    component.select(selection);
    component.read(table, field, value);
};

template <class T>
const T& default_for(const Table& table, std::size_t field, const std::optional<T>& fallback) {
    if (!fallback) table.refuse(field, "has no value, and the column has no default");
    return *fallback;
}

template <class T>
class Column {
public:
    using value_type = T;

    Column(std::convertible_to<std::string_view> auto&& name) : name_(std::string_view(name)) {}

    /// The same column, whose empty cells are `value`.
    [[nodiscard]] Column or_default(T value) const {
        Column copy = *this;
        copy.default_ = std::move(value);
        return copy;
    }

    [[nodiscard]] bool has_default() const noexcept { return default_.has_value(); }

    void select(Selection& selection) const { selection.add(name_, Element<T>, has_default()); }

    void read(Table& table, std::size_t& next_field, T& value) const {
        const std::size_t field = next_field++;
        if (!table.read(field, value)) value = default_for(table, field, default_);
    }

private:
    std::string name_;
    std::optional<T> default_;
};

template <class T, std::size_t Count>
class Columns {
public:
    using value_type = Tensor<T, Count>;

    explicit Columns(std::vector<Column<T>> columns) : columns_(std::move(columns)) {
        if (columns_.size() == Count) return;
        throw InvalidArgumentError("weft: columns was given " + std::to_string(columns_.size()) +
                                   " names in place of " + std::to_string(Count));
    }

    /// The same columns, where `value` is the default of each that has none of its own.
    [[nodiscard]] Columns or_default(T value) const {
        Columns copy = *this;
        for (Column<T>& column : copy.columns_) {
            if (!column.has_default()) column = column.or_default(value);
        }
        return copy;
    }

    void select(Selection& selection) const {
        for (const Column<T>& column : columns_) column.select(selection);
    }

    void read(Table& table, std::size_t& next_field, value_type& values) const {
        if (values.empty()) values = value_type();  // The last row's may have been moved away.
        for (std::size_t i = 0; i < Count; ++i) columns_[i].read(table, next_field, values[i]);
    }

private:
    std::vector<Column<T>> columns_;
};

template <class Later = OnDemand>
class LabelColumn {
public:
    using value_type = int;

    LabelColumn(std::string name, std::vector<std::string> classes)
        : name_(std::move(name)), classes_(std::move(classes)) {
        for (std::size_t index = 0; const std::string& label : classes_) {
            if (!indices_.emplace(trimmed(label), index++).second) {
                throw InvalidArgumentError("weft: label_column " + files::excerpt(name_) +
                                           " lists the class " + files::excerpt(label) + " twice");
            }
        }
    }

    /// The same column, whose empty cells are `index`, which need not be that of a class.
    [[nodiscard]] LabelColumn or_default(int index) const {
        LabelColumn copy = *this;
        copy.default_ = index;
        return copy;
    }

    void select(Selection& selection) const { selection.add(name_, false, default_.has_value()); }

    void read(Table& table, std::size_t& next_field, int& index) const {
        const std::size_t field = next_field++;
        const std::string* const label = table.text(field);
        index =
            label == nullptr ? default_for(table, field, default_) : index_of(table, field, *label);
    }

private:
    int index_of(const Table& table, std::size_t field, const std::string& label) const {
        if (const auto found = indices_.find(label); found != indices_.end())
            return static_cast<int>(found->second);
        const std::string cause = "is none of the classes " + files::excerpts(classes_);
        const std::wstring key = folded(label);
        for (const std::string& known : classes_) {
            if (const std::wstring other = folded(known);
                other != key && may_differ_in_form(key, other))
                table.refuse(field, str_cat({cause, "; ", form_advice}));
        }
        table.refuse(field, cause);
    }

    std::string name_;
    std::vector<std::string> classes_;
    Deferred<std::map<std::string, std::size_t>, Later> indices_;
    std::optional<int> default_;
};

}  // namespace weft::detail::csv

namespace weft::io {

// These only describe columns: they allocate, but open no file. An empty cell, or "NaN" for a
// number, is an error unless `.or_default(value)` is added.

/// One column, as a number, a `bool` or a `std::string`: `column<float>("age").or_default(30)`.
template <class T>
[[nodiscard]] auto column(std::string_view name) {
    constexpr bool is_cell_value = detail::csv::CellValue<T>;
    static_assert(
        is_cell_value,
        "weft: a column is float, double, int, int64_t, int8_t, uint8_t, bool or std::string");
    return detail::csv::Column<std::conditional_t<is_cell_value, T, double>>(name);
}

/// `Count` columns gathered into a `Tensor<T, Count>`, from a list of names that is made at run
/// time. A list of another length raises `InvalidArgumentError`.
template <detail::csv::CellNumber T, std::size_t Count>
    requires(Count > 0)
[[nodiscard]] auto columns(const std::vector<std::string>& names) {
    return detail::csv::Columns<T, Count>({names.begin(), names.end()});
}

/// Several columns gathered into one `Tensor<T, N>`: `columns<float>("height", "weight")`. In place
/// of a name, one may be a `column<T>` with a default of its own.
template <class T, class... Names>
[[nodiscard]] auto columns(const Names&... names) {
    using Column = detail::csv::Column<T>;
    constexpr bool gatherable = detail::csv::CellNumber<T> && sizeof...(Names) > 0 &&
                                (std::convertible_to<const Names&, Column> && ...);
    static_assert(
        gatherable,
        "weft: columns<T> takes one or more names or column<T>s, where T is float, double, "
        "int, int64_t, int8_t, uint8_t or bool; for a vector of names, write columns<T, count>");
    if constexpr (gatherable) {
        return detail::csv::Columns<T, sizeof...(Names)>({Column(names)...});
    } else {
        return columns<detail::Deferred<double, T>>("");
    }
}

/// A column of text labels, each given as the `int` that is its index in `classes`. Letter case
/// matters. Any other label is an error, and so is a class that is listed twice.
template <class Later = detail::OnDemand>
[[nodiscard]] auto label_column(std::string name, std::vector<std::string> classes) {
    return detail::csv::LabelColumn<Later>(std::move(name), std::move(classes));
}

}  // namespace weft::io
