#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <weft/core/errors.hpp>

namespace weft::detail::files {

/// Bytes that are read once, in order: those of a file, or of a member of an archive.
class Content {
public:
    Content() = default;
    Content(const Content&) = delete;
    Content& operator=(const Content&) = delete;
    virtual ~Content() = default;

    /// The content is no longer than this. Readers check declared sizes against it.
    [[nodiscard]] virtual std::uint64_t size_bound() const noexcept = 0;

    /// Fills `bytes`, unless the content ends first. Returns how many were read. Checksums are
    /// verified by the time that a read comes up short.
    virtual std::size_t read(std::span<unsigned char> bytes) = 0;

    /// Throws an error that names the content. `cause` continues the sentence.
    template <class Failure>
    [[noreturn]] void fail(const std::string& cause) const {
        raise<Failure>({"weft: ", subject(), " ", cause});
    }

    /// Throws `InvalidArgumentError` for content that is not what the caller asked for. Damage can
    /// look like that, so any checksums have their say first.
    [[noreturn]] void refuse_content(const std::string& cause) {
        std::array<unsigned char, 4096> skipped{};
        while (has_checksum() && read(skipped) > 0) {
        }
        fail<InvalidArgumentError>(cause);
    }

private:
    /// What errors call the content.
    [[nodiscard]] virtual std::string subject() const = 0;
    [[nodiscard]] virtual bool has_checksum() const noexcept = 0;
};

}  // namespace weft::detail::files
