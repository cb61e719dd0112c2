// Misuse of the CSV reader. run.py describes the form of a case.

#include <string>
#include <vector>

#include <weft/weft.hpp>

void csv_needs_typed_columns() {
#if CASE == 1
    // shows: column<T>(name)
    const auto rows = weft::io::csv_rows("prices.csv", "price");
#elif CASE == 0
    const auto rows = weft::io::csv_rows("prices.csv", weft::io::column<float>("price"));
#endif
}

void a_column_needs_a_cell_type() {
#if CASE == 2
    // shows: a column is float
    // shows: short
    const auto age = weft::io::column<short>("age");
#elif CASE == 0
    const auto age = weft::io::column<int>("age");
#endif
}

void a_list_of_names_needs_its_length(const std::vector<std::string>& names) {
#if CASE == 3
    // shows: columns<T, count>
    const auto pixels = weft::io::columns<float>(names);
#elif CASE == 0
    const auto pixels = weft::io::columns<float, 784>(names);
#endif
}

void tensors_hold_no_text() {
#if CASE == 4
    // shows: use csv_rows
    const auto names = weft::io::read_csv("people.csv", weft::io::column<std::string>("name"));
#elif CASE == 0
    const auto names = weft::io::csv_rows("people.csv", weft::io::column<std::string>("name"));
#endif
}
