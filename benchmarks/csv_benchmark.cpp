// Streams a CSV file, and one ten times as long. `heap_KB` is the most heap that the pass was seen
// to hold; `process_KB` is the peak resident size of the whole process so far.

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include <benchmark/benchmark.h>

#include <weft/io/csv.hpp>

namespace {

namespace fs = std::filesystem;

/// Rows of an id, four measurements and a label.
fs::path write_table(std::int64_t rows, char delimiter, char mark) {
    fs::path path = fs::temp_directory_path() / ("weft-" + std::to_string(getpid()) + ".csv");
    std::ofstream file(path);
    std::mt19937 random(1);
    for (const char* name : {"id", "a", "b", "c", "d"}) file << name << delimiter;
    file << "kind\n";
    for (std::int64_t row = 0; row < rows; ++row) {
        file << row << delimiter;
        for (int i = 0; i < 4; ++i)
            file << random() % 100 << mark << 1000 + random() % 9000 << delimiter;
        file << (random() % 2 == 0 ? "apple\n" : "pear\n");
    }
    return path;
}

double heap_kilobytes() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1024;
}

void stream_csv(benchmark::State& state, char delimiter, char mark) {
    const fs::path path = write_table(state.range(0), delimiter, mark);
    const auto rows = weft::io::csv_rows(path, weft::io::columns<float>("a", "b", "c", "d"),
                                         weft::io::label_column("kind", {"apple", "pear"}));
    double most = 0;
    while (state.KeepRunning()) {
        const double before = heap_kilobytes();
        for (std::size_t count = 0; auto& row : rows) {
            benchmark::DoNotOptimize(row);
            if (count++ % 4096 == 0) most = std::max(most, heap_kilobytes() - before);
        }
    }

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    state.counters["heap_KB"] = most;
    state.counters["process_KB"] = static_cast<double>(usage.ru_maxrss);
    state.SetItemsProcessed(state.iterations() * state.range(0));
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(fs::file_size(path)));
    fs::remove(path);
}

void two_lengths(benchmark::internal::Benchmark* family) {
    family->Arg(200'000)->Arg(2'000'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(stream_csv, decimal_points, ',', '.')->Apply(two_lengths);
BENCHMARK_CAPTURE(stream_csv, decimal_commas, ';', ',')->Apply(two_lengths);

}  // namespace
