#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/frozen/weights.hpp>
#include <weft/io/safetensors_reader.hpp>
#include <weft/io/safetensors_seal.hpp>
#include <weft/weights/match.hpp>

namespace weft {

/// How loading a checkpoint into a frozen model ended.
struct [[nodiscard]] LoadStatus {
    /// The kind of failure, if any.
    enum class Code : std::uint8_t {
        ok,
        damaged,       ///< Truncated, corrupt, or no safetensors file at all.
        too_new,       ///< Written in a later version of the format.
        does_not_fit,  ///< An entry is missing or unused, or has another shape or type.
    };

    Code code = Code::ok;
    std::string cause{};

    /// Whether it succeeded, and else why not. Only `message` allocates.
    [[nodiscard]] bool ok() const noexcept { return code == Code::ok; }
    [[nodiscard]] std::string message() const {
        return ok() ? "ok" : "weft: the checkpoint " + cause;
    }
};

namespace detail::frozen {

template <class = OnDemand>
LoadStatus open_checkpoint(safetensors::Bytes file, safetensors::Contents& contents,
                           std::uint64_t& seed) {
    safetensors::Status status = safetensors::read(file, contents);
    if (status.ok()) status = safetensors::check_seal(contents);
    if (const auto stored = contents.metadata.find(safetensors::seed_key);
        status.ok() && stored != contents.metadata.end()) {
        const auto number = safetensors::decimal(stored->second);
        if (!number) status = safetensors::bad_metadata(safetensors::seed_key);
        seed = number.value_or(0);
    }
    if (status.ok()) return {};
    const bool is_newer = status.code == safetensors::Status::Code::too_new;
    return {is_newer ? LoadStatus::Code::too_new : LoadStatus::Code::damaged,
            std::move(status.cause)};
}

/// What an optimizer adds to a checkpoint: its slots, and a counter of steps under any name.
inline bool is_optimizer_state(std::string_view name, const safetensors::Entry& entry,
                               std::span<const weights::SavedVariable> variables) noexcept {
    return weights::is_optimizer_slot(name, variables) ||
           (entry.shape.empty() && entry.dtype.starts_with('I'));
}

/// A line for each difference that is not allowed.
std::string problems_of(const auto& match, const safetensors::Contents& contents,
                        std::span<const weights::SavedVariable> variables, bool allow_extra) {
    std::string problems;
    for (const std::string& mistake : match.mistakes) problems += "\n  " + mistake;
    for (const auto& [name, mismatch] : match.mismatches) problems += "\n  " + mismatch.text;
    for (const std::string& name : match.extra) {
        if (!allow_extra &&
            !is_optimizer_state(name, contents.entries.find(name)->second, variables))
            problems += "\n  " + match.describe_extra(name);
    }
    return problems;
}

/// Fills `made` only on success. Any further arguments go to the `Match`.
template <class TheModel>
LoadStatus load_weights(const safetensors::ByteRange auto& bytes, std::unique_ptr<Weights>& made,
                        bool allow_extra, const auto&... further) {
    const safetensors::Bytes file(reinterpret_cast<const unsigned char*>(std::data(bytes)),
                                  std::size(bytes));
    safetensors::Contents contents;
    std::uint64_t seed = 0;
    if (LoadStatus status = open_checkpoint(file, contents, seed); !status.ok()) return status;

    std::vector<weights::SavedVariable> variables;
    for (const Source& source : WeightsBuilder<TheModel>::sources) {
        if (!source.is_optional) variables.push_back(source);
    }
    const Deferred<weights::Match<>, TheModel> match(variables, contents, further...);
    std::string problems = problems_of(match, contents, variables, allow_extra);
    if (problems.empty()) {
        WeightsBuilder<TheModel> builder;
        for (const weights::Transfer& transfer : match.transfers) {
            if (transfer.is_plain_copy()) {
                builder.borrow(transfer.position, transfer.entry.data.data());
            } else {
                transfer.write_to(builder.address(transfer.position));
            }
        }
        // A mapped file need not stay in memory beside the weights that are made from it.
        const Status status = builder.finish(seed, made, [&] {
            if constexpr (requires { bytes.drop_pages(); }) bytes.drop_pages();
        });
        if (status.ok()) return {};
        problems = "\n  " + status.message();
    }
    return {LoadStatus::Code::does_not_fit, "does not fit this model:" + problems};
}

}  // namespace detail::frozen
}  // namespace weft
