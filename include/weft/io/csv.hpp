#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/csv/columns.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/rows.hpp>
#include <weft/io/csv/spelling.hpp>
#include <weft/io/csv/table_reader.hpp>
#include <weft/io/excerpt.hpp>

namespace weft::detail::csv {

template <class... Components>
concept ChosenColumns = sizeof...(Components) > 0 && (Component<Components> && ...);

template <class... Components>
concept NumericColumns = ChosenColumns<Components...> &&
                         (!std::same_as<typename Components::value_type, std::string> && ...);

/// Stacks one component's values along a new first axis.
template <class T, Dim... Sizes>
class Stack {
public:
    void push(const T& value) { elements_.push_back(value); }
    void push(const Tensor<T, Sizes...>& row) {
        elements_.insert(elements_.end(), row.begin(), row.end());
    }

    /// Gives up its own memory, so that only one component at a time is held twice.
    Tensor<T, dynamic, Sizes...> take(std::size_t rows) {
        const std::vector<T> elements = std::move(elements_);
        Tensor<T, dynamic, Sizes...> tensor(rows);
        std::copy(elements.begin(), elements.end(), tensor.begin());
        return tensor;
    }

private:
    std::vector<T> elements_;
};

template <Element T>
Stack<T> stack_for(const T&);
template <class T, Dim... Sizes>
Stack<T, Sizes...> stack_for(const Tensor<T, Sizes...>&);

template <class... Components, std::size_t... I>
auto read_all(const io::CsvFile& file, const std::tuple<Components...>& components,
              std::index_sequence<I...>) {
    std::tuple<decltype(stack_for(typename Components::value_type{}))...> stacks;
    std::size_t rows = 0;
    for (Pass<Components...> pass(file, components); !pass.ended(); pass.advance(), ++rows) {
        (std::get<I>(stacks).push(std::get<I>(pass.row())), ...);
    }
    std::tuple tensors{std::get<I>(stacks).take(rows)...};
    return std::move(unwrapped(tensors));
}

}  // namespace weft::detail::csv

namespace weft::io {

/// Streams a CSV file, plain or gzip, in constant memory. Each row has a value for each `column`,
/// `columns` or `label_column`:
///
///     for (auto&& [sizes, kind] : csv_rows("fruit.csv", columns<float>("width", "height"),
///                                          label_column("kind", {"apple", "pear"}))) ...
///
/// A bad or ambiguous row raises `InvalidArgumentError`, with its line and column, when it is
/// dereferenced. This call allocates, but opens nothing; thread-safe.
template <class... Components>
[[nodiscard]] auto csv_rows(CsvFile file, Components... components) {
    constexpr bool chosen = detail::csv::ChosenColumns<Components...>;
    static_assert(chosen,
                  "weft: after the file, csv_rows takes one or more of column<T>(name), "
                  "columns<T>(names...) and label_column(name, classes)");
    if constexpr (chosen) {
        return CsvRows<Components...>(std::move(file), std::move(components)...);
    } else {
        return csv_rows(std::move(file), column<detail::Deferred<double, Components...>>(""));
    }
}

/// Reads a whole CSV file into a tensor for each component, whose first axis, `weft::dynamic`, runs
/// over the rows. Several tensors come as a `std::tuple`. Throws the first bad row's error. Blocks
/// and allocates; thread-safe.
template <class... Components>
[[nodiscard]] auto read_csv(const CsvFile& file, Components... components) {
    constexpr bool numeric = detail::csv::NumericColumns<Components...>;
    static_assert(numeric,
                  "weft: after the file, read_csv takes one or more of column<T>(name), "
                  "columns<T>(names...) and label_column(name, classes); a tensor holds no "
                  "text, so for column<std::string> use csv_rows");
    if constexpr (numeric) {
        return detail::csv::read_all(file, std::tuple(std::move(components)...),
                                     std::index_sequence_for<Components...>{});
    } else {
        return read_csv(file, column<detail::Deferred<double, Components...>>(""));
    }
}

/// The different texts in a column, other than empty ones, sorted by their bytes: classes for
/// `label_column`. Two that look like one label typed in two ways, such as "pear" and "Pear.",
/// raise `InvalidArgumentError`. Blocks to read the whole file, and allocates; thread-safe.
template <class Later = detail::OnDemand>
[[nodiscard]] std::vector<std::string> csv_classes(const CsvFile& file, std::string_view name) {
    namespace csv = detail::csv;
    detail::Deferred<std::set<std::string>, Later> classes;
    detail::Deferred<std::map<std::wstring, std::string>, Later> spellings;
    const auto table =
        csv::open_table<Later>(file, {.names = {std::string(name)}, .all_have_defaults = false});
    bool has_marks = false;
    while (table->next()) {
        table->check_row();
        const std::string* const label = table->text(0);
        if (label == nullptr || !classes.insert(*label).second) continue;
        std::wstring key = csv::folded(*label);
        if (key.ends_with('.')) key.pop_back();
        const auto refuse = [&](const std::string& first, const char* advice) {
            table->refuse(0, detail::str_cat({"may be another spelling of ",
                                              detail::files::excerpt(first), ": ", advice}));
        };
        if (const auto same = spellings.find(key); same != spellings.end())
            refuse(same->second, "correct it, or list the classes yourself");
        has_marks = has_marks || std::any_of(key.begin(), key.end(), csv::is_combining_mark);
        if (has_marks) {
            for (const auto& [other, first] : spellings) {
                if (csv::may_differ_in_form(key, other)) refuse(first, csv::form_advice);
            }
        }
        spellings.emplace(std::move(key), *label);
    }
    return {classes.begin(), classes.end()};
}

}  // namespace weft::io
