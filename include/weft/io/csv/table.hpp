#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <weft/core/errors.hpp>

namespace weft::detail::csv {

/// One pass over a file's rows of data, which gives the chosen cells as numbers and text. A *field*
/// is a position among the chosen columns. Behind this interface, nothing depends on their types.
class Table {
public:
    Table() = default;
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    virtual ~Table() = default;

    /// Moves to the next row; false at the end. Throws only if the file cannot be read further.
    virtual bool next() = 0;

    [[nodiscard]] virtual std::size_t line() const noexcept = 0;

    /// Throws unless the row as a whole is sound. Only then may its cells be read.
    virtual void check_row() const = 0;

    /// These return false, and leave `value` as it is, if the cell is empty.
    virtual bool read(std::size_t field, float& value) = 0;
    virtual bool read(std::size_t field, double& value) = 0;
    virtual bool read(std::size_t field, int& value) = 0;
    virtual bool read(std::size_t field, std::int64_t& value) = 0;
    virtual bool read(std::size_t field, std::int8_t& value) = 0;
    virtual bool read(std::size_t field, std::uint8_t& value) = 0;
    virtual bool read(std::size_t field, bool& value) = 0;
    virtual bool read(std::size_t field, std::string& value) = 0;

    /// The cell's text, or null if it is empty. It is valid until the next call.
    virtual const std::string* text(std::size_t field) = 0;

    /// Throws an error that shows a cell and its place. `cause` continues the sentence.
    [[noreturn]] void refuse(std::size_t field, const std::string& cause) const {
        throw InvalidArgumentError(describe(field, cause));
    }

private:
    [[nodiscard]] virtual std::string describe(std::size_t field,
                                               const std::string& cause) const = 0;
};

}  // namespace weft::detail::csv
