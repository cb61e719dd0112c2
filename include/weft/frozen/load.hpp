#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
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

/// A `MappedFile`, which this file must not need.
template <class Bytes>
concept Mapping = requires(const Bytes& bytes) { share_mapping(bytes, nullptr); };

/// A mapped file need not stay in memory beside what is made from it.
template <class Bytes>
void drop_if_mapped([[maybe_unused]] const Bytes& bytes) noexcept {
    if constexpr (Mapping<Bytes>) drop_pages(bytes);
}

/// A model's variables, on their way from a file. It may point into that.
template <class TheModel>
class Checkpoint {
    using Builder = WeightsBuilder<TheModel>;

public:
    Builder builder;
    std::uint64_t seed = 0;

    /// Any further arguments go to the `Match`.
    LoadStatus read(const safetensors::ByteRange auto& bytes, bool allow_extra,
                    const auto&... further) {
        const safetensors::Bytes file(reinterpret_cast<const unsigned char*>(std::data(bytes)),
                                      std::size(bytes));
        if (LoadStatus status = open_checkpoint(file, contents_, seed); !status.ok()) return status;

        if (LoadStatus status = settle(); !status.ok()) return status;

        std::vector<weights::SavedVariable> variables;
        for (const Source& source : Builder::sources) {
            if (!source.is_optional) variables.push_back(builder.settled(source));
        }
        for (const MatrixSource& matrix : Builder::matrices)
            variables.push_back(is_packed(matrix) ? matrix.packed : matrix.original);
        match_.emplace(variables, contents_, further...);
        const std::string problems = problems_of(*match_, contents_, variables, allow_extra);
        if (!problems.empty()) return misfit(problems);

        for (const weights::Transfer& transfer : match_->transfers) {
            if (transfer.position >= Builder::sources.size()) {
                if constexpr (!Builder::matrices.empty()) take_matrix(transfer, bytes);
            } else if (transfer.is_plain_copy()) {
                builder.borrow(transfer.position, transfer.entry.data.data());
            } else {
                transfer.write_to(builder.address(transfer.position));
            }
        }
        return {};
    }

    static LoadStatus misfit(const std::string& problems) {
        return {LoadStatus::Code::does_not_fit, "does not fit this model:" + problems};
    }

private:
    /// The entries give the named sizes.
    LoadStatus settle() {
        if constexpr (!TheModel::SizeNames::names.empty()) {
            for (const std::string_view name : TheModel::SizeNames::names) {
                if (size_in_entries(name) > 0) continue;
                return misfit(str_cat(
                    {"\n  no entry under its variable's own name gives the size '", name, "'"}));
            }
            const Status status =
                builder.settle([this](std::string_view name) { return size_in_entries(name); });
            if (!status.ok()) return misfit("\n  " + status.message());
        }
        return {};
    }

    /// 0 if none has an axis of just that size.
    [[nodiscard]] Index size_in_entries(std::string_view name) const {
        for (const Source& source : Builder::sources) {
            const auto found = contents_.entries.find(source.name);
            if (found == contents_.entries.end()) continue;
            const safetensors::Sizes& shape = found->second.shape;
            for (int axis = 0; axis < source.dims->rank && axis < std::ssize(shape); ++axis) {
                if ((*source.dims)[axis].formula() != name) continue;
                return static_cast<Index>(
                    std::min<std::uint64_t>(shape[static_cast<std::size_t>(axis)], PTRDIFF_MAX));
            }
        }
        return 0;
    }

    /// An entry in another narrow format counts, so that the `Match` can say so.
    [[nodiscard]] bool is_packed(const MatrixSource& matrix) const {
        return weights::find_narrow_entry(contents_, matrix.original.name) != nullptr;
    }

    template <class Bytes>
    void take_matrix(const weights::Transfer& transfer, const Bytes& bytes) {
        const MatrixSource& matrix = Builder::matrices[transfer.position - Builder::sources.size()];
        const void* const elements = transfer.entry.data.data();
        if (is_packed(matrix)) {
            if constexpr (Mapping<Bytes>) {
                auto shared = share_mapping(bytes, elements);
                if (shared && reinterpret_cast<std::uintptr_t>(elements) % sizeof(float) == 0)
                    return builder.keep(matrix, std::move(shared));
            }
            transfer.write_to(builder.allocate(matrix));
        } else if (transfer.is_plain_copy()) {
            matrix.pack(matrix.form, elements, builder.allocate(matrix));
        } else {
            const AlignedBuffer original(static_cast<Index>(matrix.original.bytes));
            transfer.write_to(original.data());
            matrix.pack(matrix.form, original.data(), builder.allocate(matrix));
        }
        drop_if_mapped(bytes);
    }

    safetensors::Contents contents_;
    std::optional<Deferred<weights::Match<>, TheModel>> match_;
};

/// Fills `made` only on success. The rest is as for `Checkpoint::read`.
template <class TheModel>
LoadStatus load_weights(const safetensors::ByteRange auto& bytes, std::unique_ptr<Weights>& made,
                        const auto&... settings) {
    Checkpoint<TheModel> checkpoint;
    if (LoadStatus status = checkpoint.read(bytes, settings...); !status.ok()) return status;
    const Status status =
        checkpoint.builder.finish(checkpoint.seed, made, [&] { drop_if_mapped(bytes); });
    return status.ok() ? LoadStatus{} : checkpoint.misfit("\n  " + status.message());
}

}  // namespace detail::frozen
}  // namespace weft
