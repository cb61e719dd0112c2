#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <weft/core/on_demand.hpp>
#include <weft/frozen/weights.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors_reader.hpp>
#include <weft/io/safetensors_seal.hpp>

namespace weft {

/// How loading a checkpoint into a frozen model ended.
struct [[nodiscard]] LoadStatus {
    /// The kind of failure, if any.
    enum class Code : std::uint8_t {
        ok,
        damaged,       ///< Truncated, corrupt, or no safetensors file at all.
        too_new,       ///< Written in a later version of the format.
        does_not_fit,  ///< An entry is missing, or has another shape or type.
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

/// Copies a variable's entry to `address`, or gives a line that says why not.
template <class = OnDemand>
std::string load_entry(const safetensors::Contents& contents, const Source& source,
                       std::byte* address) {
    const std::string subject = "\n  variable " + files::json_string(source.name);
    const auto found = contents.entries.find(source.name);
    if (found == contents.entries.end()) return subject + " has no entry";

    const safetensors::Entry& entry = found->second;
    const safetensors::Sizes shape(source.sizes.begin(), source.sizes.begin() + source.rank);
    const auto* conversion = safetensors::find_conversion(entry.dtype, source.dtype);
    if (conversion == nullptr || entry.shape != shape) {
        return subject + " is " + std::string(source.dtype) + " " + safetensors::shape_text(shape) +
               ", but its entry is " + files::json_string(entry.dtype) + " " +
               safetensors::shape_text(entry.shape);
    }
    safetensors::load(entry, *conversion, {}, address);
    return {};
}

/// Fills `weights` only on success.
template <class TheModel>
LoadStatus load_weights(safetensors::Bytes file, std::unique_ptr<Weights>& weights) {
    safetensors::Contents contents;
    std::uint64_t seed = 0;
    if (LoadStatus status = open_checkpoint(file, contents, seed); !status.ok()) return status;

    WeightsBuilder<TheModel> builder;
    std::string problems;
    for (std::size_t s = 0; s != WeightsBuilder<TheModel>::sources.size(); ++s) {
        const Source& source = WeightsBuilder<TheModel>::sources[s];
        if (!source.is_optional) problems += load_entry(contents, source, builder.address(s));
    }
    if (problems.empty()) {
        const Status status = builder.finish(seed, weights);
        if (status.ok()) return {};
        problems = "\n  " + status.message();
    }
    return {LoadStatus::Code::does_not_fit, "does not fit this model:" + problems};
}

}  // namespace detail::frozen
}  // namespace weft
