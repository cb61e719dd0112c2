// From a command line to output files, for any model.
#pragma once

#include <chrono>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <weft/cli/arguments.hpp>
#include <weft/cli/npy_files.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/library/any_model.hpp>

namespace weft::detail::cli {

class Program {
public:
    /// There is a reader for each input.
    Program(library::AnyModel& model, std::span<const Reader> readers) noexcept
        : model_(model), ports_(model.inputs()), readers_(readers) {}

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

private:
    [[nodiscard]] bool takes_weights() const noexcept { return !model_.has_embedded_weights(); }

    [[nodiscard]] std::string usage(std::span<const char* const> words) const {
        std::string text = "usage: ";
        text +=
            words.empty() ? "model" : files::text_of(std::filesystem::path(words[0]).filename());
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
        takes_weights() ? model_.load(arguments.files.front()) : model_.load_embedded_weights();
        std::vector<Array> arrays(paths.size());
        std::vector<library::ArrayView> inputs(paths.size());
        for (std::size_t i = 0; i < paths.size(); ++i) {
            arrays[i] = read_input(paths[i], ports_[i], readers_[i]);
            inputs[i] = arrays[i].view();
        }

        model_.set_threads(arguments.threads);
        const std::span<const Array> outputs = model_.run(inputs);
        files::make_directories(arguments.output_directory);
        for (std::size_t i = 0; i < outputs.size(); ++i)
            write_output(arguments.output_directory / (std::to_string(i) + ".npy"), outputs[i]);

        if (arguments.repeats > 0) {
            const auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < arguments.repeats; ++i) model_.run(inputs);
            const std::chrono::duration<double, std::milli> time =
                std::chrono::steady_clock::now() - start;
            std::printf("%.6f ms\n", time.count() / arguments.repeats);
        }
    }

    library::AnyModel& model_;
    std::span<const library::Port> ports_;
    std::span<const Reader> readers_;
};

}  // namespace weft::detail::cli
