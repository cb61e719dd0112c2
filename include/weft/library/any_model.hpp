// What the program, the C library and the Python package know of a model. None of it depends on
// the graph or on the vector unit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/frozen/threads.hpp>
#include <weft/io/mapped_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/library/array.hpp>
#include <weft/library/port.hpp>

namespace weft::library {

/// How a model is set up as a program or a library.
struct Options {
    /// Set it if no row of the batch affects another. A batch of any size then runs in pieces.
    bool has_independent_rows = false;
    /// The bytes of a checkpoint that is compiled in, if there is one.
    std::string_view weights{};
};

}  // namespace weft::library

namespace weft::detail::library {

/// A frozen model whose memory follows from the sizes of each call, so that they have no limits.
/// One thread at a time uses it.
class AnyModel {
public:
    AnyModel(const AnyModel&) = delete;
    AnyModel& operator=(const AnyModel&) = delete;
    virtual ~AnyModel() = default;

    [[nodiscard]] std::span<const Port> inputs() const noexcept { return inputs_; }
    [[nodiscard]] std::span<const Port> outputs() const noexcept { return outputs_; }
    [[nodiscard]] bool has_embedded_weights() const noexcept { return !options_.weights.empty(); }

    [[nodiscard]] virtual bool has_weights() const noexcept = 0;

    /// These reset the model. If they throw, nothing has changed.
    void load(const io::MappedFile& checkpoint, std::string_view subject) {
        if (const std::string cause = try_to_load(checkpoint); !cause.empty())
            raise<DataLossError>({"weft: ", subject, " ", cause});
    }
    void load(const std::filesystem::path& path) {
        load(io::MappedFile(path), '"' + files::text_of(path) + '"');
    }
    void load_embedded_weights() {
        if (has_embedded_weights())
            load({InProgram{}, options_.weights}, "the embedded checkpoint");
    }

    virtual void reset() noexcept = 0;

    void set_threads(int count) { threads_ = std::make_unique<Threads>(count); }

    /// The outputs last until the next run. It allocates only if a size has grown.
    std::span<Array> run(std::span<const ArrayView> given) {
        if (!has_weights())
            raise<FailedPreconditionError>({"weft: the model has no weights; load them first"});
        check_count(given.size());
        for (std::size_t i = 0; i < given.size(); ++i) inputs_[i].check(given[i]);

        const Index rows = common_rows(given);
        if (rows <= most_rows_) {
            call(given, results_, *threads_);
            return std::span(results_).first(outputs_.size());
        }
        if (!options_.has_independent_rows) {
            raise<InvalidArgumentError>({"weft: the batch has ", rows,
                                         " rows, but this model was built for at most ",
                                         most_rows_});
        }
        return run_in_pieces(given, rows);
    }

    void check_count(std::size_t given) const {
        if (given == inputs_.size()) return;
        raise<InvalidArgumentError>({"weft: the number of inputs must be ", std::ssize(inputs_),
                                     ", not ", static_cast<Index>(given)});
    }

protected:
    AnyModel(std::span<const Port> inputs, std::span<const Port> outputs, Index most_rows,
             weft::library::Options options)
        : inputs_(inputs), outputs_(outputs), most_rows_(most_rows), options_(options) {}

private:
    /// Gives the cause of a failure, or nothing.
    virtual std::string try_to_load(const io::MappedFile& checkpoint) = 0;

    /// `results` start with the outputs.
    virtual void call(std::span<const ArrayView> given, std::vector<Array>& results,
                      const Threads& threads) = 0;

    /// The size of the batch, or 1 if the model has none.
    [[nodiscard]] Index common_rows(std::span<const ArrayView> given) const {
        const auto rows_of = [&](std::size_t i) { return given[i].sizes[inputs_[i].batch_axis()]; };
        const auto describe = [&](std::size_t i) {
            return "the input " + files::json_string(inputs_[i].name) + " has a batch of " +
                   std::to_string(rows_of(i));
        };
        const auto first = static_cast<std::size_t>(
            std::ranges::find_if(inputs_, &Port::has_batch) - inputs_.begin());
        if (first == given.size()) return 1;
        if (rows_of(first) == 0) raise<InvalidArgumentError>({"weft: ", describe(first)});
        for (std::size_t i = first; i < given.size(); ++i) {
            if (inputs_[i].has_batch() && rows_of(i) != rows_of(first))
                raise<InvalidArgumentError>({"weft: ", describe(first), ", but ", describe(i)});
        }
        return rows_of(first);
    }

    std::span<Array> run_in_pieces(std::span<const ArrayView> given, Index rows) {
        piece_.resize(given.size());
        piece_views_.assign(given.begin(), given.end());
        joined_.resize(outputs_.size());
        for (Index first = 0; first < rows; first += most_rows_) {
            const Index count = std::min(most_rows_, rows - first);
            for (std::size_t i = 0; i < given.size(); ++i) {
                if (!inputs_[i].has_batch()) continue;
                piece_[i].reshape(given[i], inputs_[i].batch_axis(), count);
                copy_along(inputs_[i].batch_axis(), given[i], first, piece_[i], 0, count);
                piece_views_[i] = piece_[i].view();
            }
            call(piece_views_, results_, *threads_);
            for (std::size_t i = 0; i < outputs_.size(); ++i) {
                const std::size_t axis = outputs_[i].batch_axis();
                if (!outputs_[i].has_batch()) {
                    if (first == 0) joined_[i] = results_[i];
                    continue;
                }
                if (first == 0) joined_[i].reshape(results_[i].view(), axis, rows);
                copy_along(axis, results_[i].view(), 0, joined_[i], first, count);
            }
        }
        return joined_;
    }

    std::span<const Port> inputs_;
    std::span<const Port> outputs_;
    Index most_rows_;
    weft::library::Options options_;
    std::unique_ptr<Threads> threads_ = std::make_unique<Threads>(1);

    std::vector<Array> results_;
    std::vector<Array> piece_;
    std::vector<ArrayView> piece_views_;
    std::vector<Array> joined_;
};

}  // namespace weft::detail::library

namespace weft::library {

/// A model of any graph, which `model_of` makes.
using Model = std::unique_ptr<detail::library::AnyModel>;

/// A C library or a Python package calls this for each model that it makes. Define it in a source
/// of `weft_add_library` or `weft_add_python_package`.
Model create();

}  // namespace weft::library
