#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>
#include <weft/io/safetensors_elements.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/restore_options.hpp>

namespace weft::detail::checkpoint {

/// One entry on its way into one variable.
struct Transfer {
    std::size_t variable = 0;
    const safetensors::Entry* entry = nullptr;
    const safetensors::Conversion* conversion = nullptr;
    std::span<const int> axes{};
};

/// Pairs a file's entries with a Session's variables, and changes neither.
template <class = OnDemand>
class Match {
public:
    std::vector<Transfer> transfers;    ///< In the order of locking.
    std::vector<std::string> problems;  ///< What the options do not allow.
    RestoreReport report;

    Match(std::span<const SavedVariable> variables, const safetensors::Contents& contents,
          const RestoreOptions& options)
        : contents_(contents), options_(options) {
        check_renames(variables);
        if (!problems.empty()) return;
        for (const SavedVariable& variable : variables) find_entry(variable);
        for (const auto& [name, entry] : contents.entries) {
            if (claimed_.contains(name)) continue;
            report.extra.push_back(name);
            if (!options.allow_extra) note("entry " + quoted(name) + " has no variable");
        }
    }

private:
    static std::string quoted(std::string_view name) { return files::json_string(name); }

    static bool is_permutation(const std::vector<int>& axes) noexcept {
        for (int axis = 0; axis < std::ssize(axes); ++axis) {
            if (std::find(axes.begin(), axes.end(), axis) == axes.end()) return false;
        }
        return true;
    }

    /// These are mistakes in the program, which no partial restore should hide.
    void check_renames(std::span<const SavedVariable> variables) {
        for (const EntryRename& rename : options_.rename) {
            const std::string subject = "the rename to " + quoted(rename.to);
            const auto target =
                std::find_if(variables.begin(), variables.end(),
                             [&](const SavedVariable& known) { return known.name == rename.to; });
            if (target == variables.end()) {
                problems.push_back(subject + " names no saved variable");
            } else if (rename_to(rename.to) != &rename) {
                problems.push_back(subject + " is given twice");
            } else if (!rename.axes.empty() && (std::ssize(rename.axes) != target->dims->rank ||
                                                !is_permutation(rename.axes))) {
                problems.push_back(subject + " must list each of its " +
                                   std::to_string(target->dims->rank) + " axes once, from 0");
            }
        }
    }

    [[nodiscard]] const EntryRename* rename_to(std::string_view variable) const noexcept {
        for (const EntryRename& rename : options_.rename) {
            if (rename.to == variable) return &rename;
        }
        return nullptr;
    }

    [[nodiscard]] bool is_renamed(std::string_view entry) const noexcept {
        for (const EntryRename& rename : options_.rename) {
            if (rename.from == entry) return true;
        }
        return false;
    }

    void find_entry(const SavedVariable& variable) {
        const EntryRename* rename = rename_to(variable.name);
        const std::string_view name = rename ? std::string_view(rename->from) : variable.name;
        const auto found = contents_.entries.find(name);
        if (found == contents_.entries.end() || (rename == nullptr && is_renamed(name))) {
            add_sorted(report.missing, variable.name);
            return note("variable " + quoted(variable.name) + " has no entry" +
                        (rename ? " " + quoted(name) : ""));
        }
        claimed_.insert(name);

        const safetensors::Entry& entry = found->second;
        Transfer transfer{variable.position, &entry,
                          safetensors::find_conversion(entry.dtype, variable.dtype)};
        if (rename) transfer.axes = rename->axes;
        if (transfer.conversion != nullptr &&
            permuted(entry.shape, transfer.axes) == variable.shape()) {
            return transfers.push_back(transfer);
        }
        add_sorted(report.mismatched, variable.name);
        note(describe_mismatch(variable, name, transfer));
    }

    /// Axes that are not as many as the shape's leave it as it is, of the wrong rank.
    static safetensors::Sizes permuted(const safetensors::Sizes& shape, std::span<const int> axes) {
        if (axes.size() != shape.size()) return shape;
        safetensors::Sizes sizes;
        for (const int axis : axes) sizes.push_back(shape[static_cast<std::size_t>(axis)]);
        return sizes;
    }

    static std::string describe_mismatch(const SavedVariable& variable, std::string_view name,
                                         const Transfer& transfer) {
        using safetensors::shape_text;
        const safetensors::Entry& entry = *transfer.entry;
        const bool is_known = safetensors::element_bytes(entry.dtype) != 0;
        std::string text = "variable " + quoted(variable.name) + " is ";
        text += std::string(variable.dtype) + " " + shape_text(variable.shape());
        text += ", but entry " + quoted(name) + " is ";
        text += (is_known ? entry.dtype : quoted(entry.dtype)) + " " + shape_text(entry.shape);
        if (const auto shape = permuted(entry.shape, transfer.axes); shape != entry.shape) {
            text += ", or " + shape_text(shape) + " in the order of its rename";
        }
        return text;
    }

    static void add_sorted(std::vector<std::string>& names, std::string_view name) {
        names.emplace(std::lower_bound(names.begin(), names.end(), name), name);
    }

    void note(const std::string& problem) {
        if (!options_.partial) problems.push_back(problem);
    }

    const safetensors::Contents& contents_;
    const RestoreOptions& options_;
    std::set<std::string_view> claimed_;
};

}  // namespace weft::detail::checkpoint
