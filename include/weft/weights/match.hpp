#pragma once

#include <forward_list>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/weights/names.hpp>
#include <weft/weights/pytorch_layout.hpp>
#include <weft/weights/renames.hpp>

namespace weft::detail::weights {

/// Pairs a file's entries with some variables, and changes neither. Its caller decides which
/// differences to allow.
template <class Later = OnDemand>
class Match {
public:
    std::vector<std::string>
        mistakes;  ///< In the options or the format. If there are any, the rest is empty.
    std::vector<Transfer> transfers;  ///< In the order of the variables. They point into this.
    std::vector<std::pair<std::string_view, Mismatch>>
        mismatches;                  ///< With their variables' names.
    std::vector<std::string> extra;  ///< Entries without a variable.

    /// By their own names, which spares a program the code for all the rest.
    Match(std::span<const SavedVariable> variables, const safetensors::Contents& contents)
        : mistakes(other_format(variables, contents)), contents_(contents) {
        if (!mistakes.empty()) return;
        for (const SavedVariable& variable : variables) take(variable, variable.name, {});
        find_extra();
    }

    /// `options` has a `rename` and a `pytorch`, and only the latter needs the `graph`.
    Match(std::span<const SavedVariable> variables, const safetensors::Contents& contents,
          const auto& options, const Outline& graph)
        : mistakes(mistakes_in(options.rename, options.pytorch, variables, contents)),
          contents_(contents) {
        if (mistakes.empty()) mistakes = other_format(variables, contents);
        if (!options.pytorch.empty() && graph.has_named_channels) {
            mistakes.emplace_back(
                "PyTorch's layouts need convolutions with static channels; load into that form of "
                "the model, and save it");
        }
        if (!mistakes.empty()) return;
        const Deferred<PyTorchNames<>, Later> names(options.pytorch, variables, contents);
        Deferred<PyTorchLayouts<>, Later> layouts(
            contents, options.pytorch.empty() ? Outline{} : graph, converted_);
        for (const SavedVariable& variable : variables) {
            if (const EntryRename* rename = rename_to(options.rename, variable.name)) {
                take(variable, rename->from, rename->axes);
            } else if (const auto source = names.source_of(variable)) {
                for (const auto* name :
                     {&source->entry, &source->second_entry, &source->unneeded_entry}) {
                    if (!name->empty()) claim(*name);
                }
                record(variable, layouts.convert(variable, *source));
            } else if (is_renamed(options.rename, variable.name)) {
                mismatches.emplace_back(variable.name, Mismatch::missing(variable, variable.name));
            } else {
                take(variable, variable.name, {});
            }
        }
        find_extra();
    }

    Match(const Match&) = delete;
    Match& operator=(const Match&) = delete;
    ~Match() = default;

    static std::string describe_extra(std::string_view entry) {
        return "entry " + files::json_string(entry) + " has no variable";
    }

private:
    /// One line if the file keeps a matrix in another format than its variable, and so likely all.
    static std::vector<std::string> other_format(std::span<const SavedVariable> variables,
                                                 const safetensors::Contents& contents) {
        for (const SavedVariable& variable : variables) {
            if (contents.entries.contains(variable.name)) continue;
            const std::size_t mark =
                variable.dtype == "U8" ? variable.name.rfind(narrow_mark) : std::string_view::npos;
            const std::string_view original = variable.name.substr(0, mark);
            const std::string* const entry = find_narrow_entry(contents, original);
            if (entry == nullptr) continue;
            const std::string_view wanted =
                original == variable.name ? variable.dtype : variable.name.substr(mark + 1);
            return {"the matrix " + files::json_string(original) + " is narrowed to " +
                    files::json_string(entry->substr(original.size() + 1)) +
                    ", but the model takes it as " + files::json_string(wanted)};
        }
        return {};
    }

    /// Null if there is no such entry.
    const safetensors::Entry* claim(std::string_view name) {
        const auto found = contents_.entries.find(name);
        if (found == contents_.entries.end()) return nullptr;
        claimed_.insert(found->first);
        return &found->second;
    }

    void take(const SavedVariable& variable, std::string_view name, const std::vector<int>& axes) {
        const safetensors::Entry* found = claim(name);
        if (found == nullptr) {
            mismatches.emplace_back(variable.name, Mismatch::missing(variable, name));
            return;
        }
        const safetensors::Entry& entry = *found;
        const auto* conversion = safetensors::find_conversion(entry.dtype, variable.dtype);
        const safetensors::Sizes shape = permuted(entry.shape, axes);
        if (conversion != nullptr && shape == variable.shape())
            return transfers.push_back({variable.position, entry, conversion, axes});

        const std::string remark = shape == entry.shape ? ""
                                                        : ", or " + safetensors::shape_text(shape) +
                                                              " in the order of its rename";
        mismatches.emplace_back(variable.name, Mismatch::mismatched(variable, name, entry, remark));
    }

    void record(const SavedVariable& variable, std::variant<Transfer, Mismatch> outcome) {
        if (Transfer* transfer = std::get_if<Transfer>(&outcome)) {
            transfers.push_back(std::move(*transfer));
        } else {
            mismatches.emplace_back(variable.name, std::move(*std::get_if<Mismatch>(&outcome)));
        }
    }

    void find_extra() {
        for (const auto& [name, entry] : contents_.entries) {
            if (!claimed_.contains(name) && !name.starts_with(stream_state_prefix))
                extra.push_back(name);
        }
    }

    const safetensors::Contents& contents_;
    std::forward_list<std::string> converted_;
    std::set<std::string_view> claimed_;
};

}  // namespace weft::detail::weights
