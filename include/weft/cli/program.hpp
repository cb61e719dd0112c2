// From a command line to output files, for any model.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/cli/arguments.hpp>
#include <weft/cli/array.hpp>
#include <weft/frozen/load.hpp>
#include <weft/frozen/threads.hpp>
#include <weft/io/mapped_file.hpp>
#include <weft/io/output_file.hpp>

namespace weft::cli {

/// How `run` sets up the program.
struct Options {
    /// Set it if no row of the batch affects another. A batch of any size then runs in pieces.
    bool has_independent_rows = false;
    /// A checkpoint's bytes. If there are none, the first argument names the file.
    std::string_view weights{};
};

}  // namespace weft::cli

namespace weft::detail::cli {

class Program {
public:
    Program(std::span<const Port> ports, Index most_rows, weft::cli::Options options) noexcept
        : ports_(ports), most_rows_(most_rows), options_(options) {}

    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    /// Gives the exit status.
    int main(std::span<const char* const> words) noexcept {
        try {
            execute(words);
            return 0;
        } catch (const UsageError& error) {
            std::fprintf(stderr, "%s\n", error.what());
            return 2;
        } catch (const std::exception& error) {
            std::fprintf(stderr, "%s\n", error.what());
            return 1;
        }
    }

protected:
    ~Program() = default;

private:
    virtual LoadStatus load(const io::MappedFile& checkpoint) = 0;
    virtual std::vector<Array> call(std::span<const Array> inputs, const Threads& threads) = 0;

    [[nodiscard]] bool takes_weights() const noexcept { return options_.weights.empty(); }

    [[nodiscard]] std::string usage(std::span<const char* const> words) const {
        std::string text = "usage: ";
        text += words.empty() ? "model" : std::filesystem::path(words[0]).filename().string();
        if (takes_weights()) text += " WEIGHTS";
        std::string legend;
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            const std::string file = "IN" + std::to_string(i) + ".npy";
            text += " " + file;
            legend += "\n  " + file + "  " + ports_[i].description();
        }
        return text + " -o OUT_DIR" + legend +
               "\nThe outputs go to OUT_DIR, as 0.npy and so on."
               "\n  --threads N  computes on N threads, and not on one"
               "\n  --repeat N   computes N times more, and prints the mean time";
    }

    [[nodiscard]] Arguments checked_arguments(std::span<const char* const> words) const {
        try {
            Arguments arguments = parse_arguments(words.subspan(words.empty() ? 0 : 1));
            const std::size_t needed = ports_.size() + (takes_weights() ? 1 : 0);
            if (arguments.asks_for_help || arguments.files.size() == needed) return arguments;
            throw UsageError("the number of files must be " + std::to_string(needed) + ", not " +
                             std::to_string(arguments.files.size()));
        } catch (const UsageError& error) {
            throw UsageError(error, usage(words));
        }
    }

    void execute(std::span<const char* const> words) {
        const Arguments arguments = checked_arguments(words);
        if (arguments.asks_for_help) {
            std::puts(usage(words).c_str());
            return;
        }
        const auto paths = std::span(arguments.files).last(ports_.size());
        if (takes_weights()) {
            const std::filesystem::path& path = arguments.files.front();
            load_or_throw(io::MappedFile(path), '"' + path.string() + '"');
        } else {
            load_or_throw({InProgram{}, options_.weights}, "the embedded checkpoint");
        }
        std::vector<Array> inputs;
        inputs.reserve(paths.size());
        for (std::size_t i = 0; i < paths.size(); ++i)
            inputs.push_back(read_input(paths[i], ports_[i]));

        const Index rows = common_rows(inputs, paths);
        const Threads threads(arguments.threads);
        const std::vector<Array> outputs = compute(inputs, rows, threads);
        if (arguments.repeats > 0) {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < arguments.repeats; ++i) compute(inputs, rows, threads);
            const std::chrono::duration<double, std::milli> time =
                std::chrono::steady_clock::now() - start;
            std::printf("%.6f ms\n", time.count() / arguments.repeats);
        }
        files::make_directories(arguments.output_directory);
        for (std::size_t i = 0; i < outputs.size(); ++i)
            write_output(arguments.output_directory / (std::to_string(i) + ".npy"), outputs[i]);
    }

    void load_or_throw(const io::MappedFile& checkpoint, const std::string& subject) {
        if (const LoadStatus status = load(checkpoint); !status.ok())
            throw InvalidArgumentError("weft: " + subject + " " + status.cause);
    }

    /// The size of the batch, or 1 if the model has none.
    static Index common_rows(std::span<const Array> inputs,
                             std::span<const std::filesystem::path> paths) {
        const auto first = std::ranges::find_if(inputs, &Array::has_batch);
        if (first == inputs.end()) return 1;
        const auto describe = [&](auto input) {
            return '"' + paths.begin()[input - inputs.begin()].string() + "\" has a batch of " +
                   std::to_string(input->rows());
        };
        if (first->rows() == 0) throw InvalidArgumentError("weft: " + describe(first));
        for (auto input = first; input != inputs.end(); ++input) {
            if (input->has_batch() && input->rows() != first->rows())
                throw InvalidArgumentError("weft: " + describe(first) + ", but " + describe(input));
        }
        return first->rows();
    }

    std::vector<Array> compute(std::span<const Array> inputs, Index rows, const Threads& threads) {
        if (rows <= most_rows_) return call(inputs, threads);
        if (!options_.has_independent_rows) {
            throw InvalidArgumentError("weft: the batch has " + std::to_string(rows) +
                                       " rows, but this program was built for at most " +
                                       std::to_string(most_rows_));
        }
        std::vector<Array> outputs;
        std::vector<Array> piece;
        for (const Array& input : inputs)
            piece.push_back(input.has_batch() ? input.with_rows(0) : input);
        for (Index first = 0; first < rows; first += most_rows_) {
            const Index count = std::min(most_rows_, rows - first);
            for (std::size_t i = 0; i < inputs.size(); ++i) {
                if (!inputs[i].has_batch()) continue;
                piece[i] = inputs[i].with_rows(count);
                copy_rows(inputs[i], first, piece[i], 0, count);
            }
            const std::vector<Array> results = call(piece, threads);
            for (std::size_t i = 0; i < results.size(); ++i) {
                const Array& result = results[i];
                if (first == 0)
                    outputs.push_back(result.has_batch() ? result.with_rows(rows) : result);
                if (result.has_batch()) copy_rows(result, 0, outputs[i], first, count);
            }
        }
        return outputs;
    }

    std::span<const Port> ports_;
    Index most_rows_;
    weft::cli::Options options_;
};

}  // namespace weft::detail::cli
