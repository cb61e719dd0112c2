#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors_seal.hpp>
#include <weft/io/safetensors_writer.hpp>
#include <weft/io/utf8.hpp>
#include <weft/train/checkpoint.hpp>

namespace weft {

/// What `save` stores beside the variables.
struct SaveOptions {
    /// `restore` gives it back. It must be UTF-8, and keys that start with "weft." are reserved.
    CheckpointMetadata metadata{};
};

namespace detail::checkpoint {

/// Bytes that are stored beside the variables, each as an entry of its name.
using Attachments = std::map<std::string, std::string>;

/// A copy of a Session's state between two steps, as the pieces of a file.
template <class = OnDemand>
class Snapshot {
public:
    /// Messages call the file `title`. The attachments are not copied.
    Snapshot(const Subject& session, const SaveOptions& options, std::string_view title,
             const Attachments& attached = {})
        : title_(title), contents_{.metadata = options.metadata} {
        check_metadata();
        reserve(session.variables);
        for (const auto& [name, bytes] : attached)
            contents_.entries[name] = {"U8", {bytes.size()}, files::bytes_of(bytes)};
        record(copy(session));
        safetensors::seal(contents_);
        image_ = safetensors::write(contents_);
        if (image_.exceeds_limit()) refuse("its metadata makes the header longer than 100 MB");
    }

    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    ~Snapshot() = default;

    [[nodiscard]] const safetensors::Image& image() const noexcept { return image_; }

private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw InvalidArgumentError("weft: " + title_ + " cannot be written: " + cause);
    }

    /// A header could hold other text only with a loss.
    void require_utf8(std::string_view text, const char* role, std::string_view name) const {
        if (!files::is_utf8(text)) refuse(role + files::json_string(name) + " is not UTF-8");
    }

    void check_metadata() const {
        for (const auto& [key, value] : contents_.metadata) {
            require_utf8(key, "the metadata key ", key);
            require_utf8(value, "the metadata under ", key);
            if (key.starts_with(safetensors::reserved_prefix)) {
                refuse("the metadata key " + files::json_string(key) + " starts with \"weft.\"");
            }
        }
    }

    /// Allocates and touches all the memory, so that training waits only for the copy.
    void reserve(std::span<const SavedVariable> variables) {
        for (const SavedVariable& variable : variables) {
            require_utf8(variable.name, "the name of variable ", variable.name);
            if (variable.name == safetensors::metadata_key) {
                refuse("safetensors reserves the name of variable \"__metadata__\"");
            }
            const AlignedBuffer& buffer = copies_.emplace_back(static_cast<Index>(variable.bytes));
            std::fill_n(buffer.data(), variable.bytes, std::byte{0});
            contents_.entries[std::string(variable.name)] = {
                std::string(variable.dtype),
                variable.shape(),
                {reinterpret_cast<const unsigned char*>(buffer.data()), variable.bytes}};
            accesses_.push_back({.variable = variable.position, .reads = true});
        }
    }

    RandomState copy(const Subject& session) {
        session.resources.lock_holders().refuse_own();
        const VariableStore::Locks locked(session.resources.variables(), accesses_, {});
        locked.require_values();
        for (std::size_t v = 0; v < copies_.size(); ++v) {
            const SavedVariable& variable = session.variables[v];
            safetensors::store(
                variable.dtype,
                {session.resources.variable_on_host(variable.position), variable.bytes},
                copies_[v].data());
        }
        return session.resources.streams().state();
    }

    void record(const RandomState& random) {
        contents_.metadata[std::string(safetensors::seed_key)] = std::to_string(random.seed);
        for (const auto& [name, draws] : random.streams) {
            require_utf8(name, "the name of random node ", name);
            contents_.metadata[std::string(draws_prefix) + name] = std::to_string(draws);
        }
    }

    std::string title_;
    std::vector<VariableAccess> accesses_;
    std::vector<AlignedBuffer> copies_;
    safetensors::Contents contents_;  ///< Points into `copies_`, as `image_` does.
    safetensors::Image image_;
};

template <class Later = OnDemand>
void save_file(const Subject& session, const std::filesystem::path& path,
               const SaveOptions& options, const Attachments& attached = {}) {
    const Deferred<Snapshot<>, Later> snapshot(session, options, title_of(path), attached);
    files::make_directories(path.parent_path());
    Deferred<files::AtomicFile<>, Later> file(path);
    file.write(snapshot.image().header);
    for (const safetensors::Bytes piece : snapshot.image().data) file.write(piece);
    file.commit();
}

template <class Later = OnDemand>
std::vector<std::byte> save_bytes(const Subject& session, const SaveOptions& options) {
    return Deferred<Snapshot<>, Later>(session, options, title_in_memory).image().joined();
}

}  // namespace detail::checkpoint

/// Writes the variables, but for the `unsaved` ones, and the state of the random streams to one
/// safetensors file. The path holds the old file or the whole new one, whatever happens.
///
/// Thread-safe: the file shows the Session between two steps, and writers wait only while its
/// variables are copied. Allocates that copy, and blocks until the file is on the disk. It works
/// after `close`, so a program that is told to end can stop its threads first.
template <auto... Roots>
void save(const Session<Roots...>& session, const std::filesystem::path& path,
          const SaveOptions& options = {}) {
    detail::checkpoint::save_file(detail::checkpoint::Subject(session), path, options);
}

/// The bytes that `save` would write. Thread-safe, allocates, and blocks only for the variables.
template <auto... Roots>
[[nodiscard]] std::vector<std::byte> save_to_memory(const Session<Roots...>& session,
                                                    const SaveOptions& options = {}) {
    return detail::checkpoint::save_bytes(detail::checkpoint::Subject(session), options);
}

}  // namespace weft
