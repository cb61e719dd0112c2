#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/checkpoint_file.hpp>
#include <weft/train/restore_options.hpp>
#include <weft/weights/match.hpp>

namespace weft {
namespace detail::checkpoint {

using weights::Transfer;

template <auto... Roots>
constexpr const weights::Outline& outline_of(const Session<Roots...>&) noexcept {
    return weights::OutlineOf<typename Arguments<decltype(Roots)...>::Roots>::value;
}

template <class = OnDemand>
safetensors::Status read_random_state(const safetensors::Metadata& metadata, RandomState& state) {
    const auto stored = metadata.find(safetensors::seed_key);
    const auto seed =
        stored == metadata.end() ? std::nullopt : safetensors::decimal(stored->second);
    if (!seed) return safetensors::bad_metadata(safetensors::seed_key);
    state.seed = *seed;
    for (const auto& [key, value] : metadata) {
        if (!key.starts_with(draws_prefix)) continue;
        const auto draws = safetensors::decimal(value);
        if (!draws) return safetensors::bad_metadata(key);
        state.streams.push_back({key.substr(draws_prefix.size()), *draws});
    }
    return {};
}

/// Raises the error for any differences that the options do not allow.
template <class = OnDemand>
RestoreReport judge(const auto& match, const Subject& session, const RestoreOptions& options,
                    std::string_view title) {
    RestoreReport report{.extra = match.extra};
    std::string problems;
    for (const std::string& mistake : match.mistakes) problems += "\n  " + mistake;
    for (const auto& [name, mismatch] : match.mismatches) {
        auto& names = mismatch.is_missing ? report.missing : report.mismatched;
        names.emplace(std::lower_bound(names.begin(), names.end(), name), name);
        const bool starts_afresh = mismatch.is_missing && !options.pytorch.empty() &&
                                   weights::is_optimizer_slot(name, session.variables);
        if (!options.partial && !starts_afresh) problems += "\n  " + mismatch.text;
    }
    for (const std::string& entry : match.extra) {
        if (!options.partial && !options.allow_extra)
            problems += "\n  " + match.describe_extra(entry);
    }
    if (problems.empty()) return report;
    throw InvalidArgumentError("weft: " + std::string(title) +
                               " does not fit this Session:" + problems);
}

/// One step, in which nothing can fail after the first change.
template <class Later = OnDemand>
void apply(Resources& resources, std::span<const Transfer> transfers, const RandomState* random) {
    Deferred<std::vector<VariableAccess>, Later> accesses;
    accesses.reserve(transfers.size());
    for (const Transfer& transfer : transfers) {
        accesses.push_back({.variable = transfer.position, .writes = true});
    }
    WaitLimits limits;
    resources.admit(limits);

    const VariableStore::Locks locked(resources.variables(), accesses, limits);
    if (random) resources.streams().restore(*random);
    for (const Transfer& transfer : transfers) {
        transfer.write_to(resources.variable_to_overwrite(transfer.position));
    }
    locked.commit();
}

/// Only the option `pytorch` needs the `graph`.
template <class Later = OnDemand>
RestoreReport restore_contents(const Subject& session, const safetensors::Contents& contents,
                               std::string_view title, const RestoreOptions& options = {},
                               const weights::Outline& graph = {}) {
    const bool has_random = safetensors::is_sealed(contents);
    RandomState random;
    if (has_random) require(read_random_state(contents.metadata, random), title);

    const Deferred<weights::Match<>, Later> match(session.variables, contents, options, graph);
    RestoreReport report = judge(match, session, options, title);
    for (const auto& [key, value] : contents.metadata) {
        if (!key.starts_with(safetensors::reserved_prefix)) report.metadata[key] = value;
    }

    apply(session.resources, match.transfers,
          has_random && options.random_streams ? &random : nullptr);
    return report;
}

template <class Later = OnDemand>
RestoreReport restore_file(const Subject& session, const std::filesystem::path& path,
                           const RestoreOptions& options, const weights::Outline& graph) {
    const Deferred<LoadedFile<>, Later> file(path);
    return restore_contents(session, file.contents(), title_of(path), options, graph);
}

template <class = OnDemand>
RestoreReport restore_bytes(const Subject& session, safetensors::Bytes bytes,
                            const RestoreOptions& options, const weights::Outline& graph) {
    return restore_contents(session, checked_contents(bytes, title_in_memory), title_in_memory,
                            options, graph);
}

}  // namespace detail::checkpoint

/// Loads a checkpoint, or any safetensors file whose entries match the variables. It is all or
/// nothing: after an error, the Session is as it was. A path that ends in ".json" is the index of a
/// model in several files.
///
/// Thread-safe: other calls see it as one step, and it blocks as `run` does. Allocates the file's
/// size. Raises `NotFoundError` without a file, `DataLossError` for a damaged one, and
/// `InvalidArgumentError`, which lists every difference, for one that does not fit.
template <auto... Roots>
RestoreReport restore(Session<Roots...>& session, const std::filesystem::path& path,
                      const RestoreOptions& options = {}) {
    using namespace detail::checkpoint;
    return restore_file(Subject(session), path, options, outline_of(session));
}

/// `restore`, from a file's bytes at any alignment. They are neither copied first nor kept.
template <auto... Roots>
RestoreReport restore_from_memory(Session<Roots...>& session,
                                  const detail::safetensors::ByteRange auto& bytes,
                                  const RestoreOptions& options = {}) {
    using namespace detail::checkpoint;
    const auto* first = reinterpret_cast<const unsigned char*>(std::data(bytes));
    return restore_bytes(Subject(session), {first, std::size(bytes)}, options, outline_of(session));
}

}  // namespace weft
