#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/record.hpp>
#include <weft/io/csv/spelling.hpp>

namespace weft::detail::csv {

/// The names of a file's columns, or a row that is tried as such.
template <class Later = OnDemand>
class Header {
public:
    explicit Header(std::vector<std::string> names) : names_(std::move(names)) {
        for (std::size_t column = 0; column < names_.size(); ++column) {
            if (!names_[column].empty()) index_.emplace(folded(names_[column]), column);
        }
    }

    explicit Header(const Record& record) : Header(texts_of(record)) {}

    [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }

    /// The columns that have exactly this name or, if none has, another spelling of it.
    [[nodiscard]] std::vector<std::size_t> find(std::string_view name) const {
        std::vector<std::size_t> exact;
        std::vector<std::size_t> similar;
        const std::wstring wanted = folded(name);
        for (auto [key, last] = index_.equal_range(wanted); key != last; ++key)
            (names_[key->second] == name ? exact : similar).push_back(key->second);
        if (exact.empty() && similar.empty() && !std::all_of(name.begin(), name.end(), is_ascii)) {
            for (const auto& [key, column] : index_) {
                if (may_differ_in_form(key, wanted)) similar.push_back(column);
            }
        }
        return exact.empty() ? similar : exact;
    }

    /// Those of `wanted` that no column has.
    [[nodiscard]] std::vector<std::string> lacking(std::span<const std::string> wanted) const {
        std::vector<std::string> absent;
        for (const std::string& name : wanted) {
            if (find(name).empty()) absent.push_back(name);
        }
        return absent;
    }

private:
    static std::vector<std::string> texts_of(const Record& record) {
        std::vector<std::string> texts(record.cells.size());
        for (std::size_t i = 0; i < texts.size(); ++i) record.cells[i].copy_to(texts[i]);
        return texts;
    }

    std::vector<std::string> names_;
    Deferred<std::multimap<std::wstring, std::size_t>, Later>
        index_;  ///< From folded names to columns.
};

}  // namespace weft::detail::csv
