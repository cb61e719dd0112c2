#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/raw_file.hpp>
#include <weft/io/safetensors_reader.hpp>
#include <weft/io/safetensors_seal.hpp>
#include <weft/train/checkpoint.hpp>
#include <weft/train/restore_match.hpp>
#include <weft/train/restore_options.hpp>

namespace weft {
namespace detail::checkpoint {

inline void require(const safetensors::Status& status, std::string_view title) {
    if (status.ok()) return;
    const std::string message = "weft: " + std::string(title) + " " + status.cause;
    if (status.code == safetensors::Status::Code::too_new) throw FailedPreconditionError(message);
    throw DataLossError(message);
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

template <class = OnDemand>
[[noreturn]] void refuse_match(const std::vector<std::string>& problems, std::string_view title) {
    std::string message = "weft: " + std::string(title) + " does not fit this Session:";
    for (const std::string& problem : problems) message += "\n  " + problem;
    throw InvalidArgumentError(message);
}

/// One step, in which nothing can fail after the first change.
template <class Later = OnDemand>
void apply(Resources& resources, std::span<const Transfer> transfers, const RandomState* random) {
    Deferred<std::vector<VariableAccess>, Later> accesses;
    accesses.reserve(transfers.size());
    for (const Transfer& transfer : transfers) {
        accesses.push_back({.variable = transfer.variable, .writes = true});
    }
    WaitLimits limits;
    resources.admit(limits);

    const VariableStore::Step locked(resources.variables(), accesses, limits);
    if (random) resources.streams().restore(*random);
    for (const Transfer& transfer : transfers) {
        safetensors::load(*transfer.entry, *transfer.conversion, transfer.axes,
                          resources.variables().address(transfer.variable));
    }
    locked.commit();
}

template <class Later = OnDemand>
RestoreReport restore_bytes(const Subject& session, safetensors::Bytes file,
                            const RestoreOptions& options, std::string_view title) {
    safetensors::Contents contents;
    require(safetensors::read(file, contents), title);
    require(safetensors::check_seal(contents), title);
    const bool has_random = safetensors::is_sealed(contents);
    RandomState random;
    if (has_random) require(read_random_state(contents.metadata, random), title);

    Deferred<Match<>, Later> match(session.variables, contents, options);
    if (!match.problems.empty()) refuse_match(match.problems, title);
    for (const auto& [key, value] : contents.metadata) {
        if (!key.starts_with(safetensors::reserved_prefix)) match.report.metadata[key] = value;
    }

    apply(session.resources, match.transfers,
          has_random && options.random_streams ? &random : nullptr);
    return std::move(match.report);
}

template <class = OnDemand>
RestoreReport restore_file(const Subject& session, const std::filesystem::path& path,
                           const RestoreOptions& options) {
    const std::string title = title_of(path);
    files::RawFile file(path);
    std::array<unsigned char, safetensors::start_bytes> start{};
    require(safetensors::check_start({start.data(), file.read(start)}), title);

    const AlignedBuffer memory(static_cast<Index>(file.size()));
    const std::span bytes(reinterpret_cast<unsigned char*>(memory.data()),
                          static_cast<std::size_t>(file.size()));
    file.rewind();
    return restore_bytes(session, bytes.first(file.read(bytes)), options, title);
}

}  // namespace detail::checkpoint

/// Loads a checkpoint, or any safetensors file whose entries match the variables. It is all or
/// nothing: after an error, the Session is as it was.
///
/// Thread-safe: other calls see it as one step, and it blocks as `run` does. Allocates the file's
/// size. Raises `NotFoundError` without a file, `DataLossError` for a damaged one, and
/// `InvalidArgumentError`, which lists every difference, for one that does not fit.
template <auto... Roots>
RestoreReport restore(Session<Roots...>& session, const std::filesystem::path& path,
                      const RestoreOptions& options = {}) {
    return detail::checkpoint::restore_file(detail::checkpoint::Subject(session), path, options);
}

/// `restore`, from a file's bytes at any alignment. They are neither copied first nor kept.
template <auto... Roots>
RestoreReport restore_from_memory(Session<Roots...>& session,
                                  const detail::safetensors::ByteRange auto& bytes,
                                  const RestoreOptions& options = {}) {
    using namespace detail::checkpoint;
    const auto* first = reinterpret_cast<const unsigned char*>(std::data(bytes));
    return restore_bytes(Subject(session), {first, std::size(bytes)}, options, title_in_memory);
}

}  // namespace weft
