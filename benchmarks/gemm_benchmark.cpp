// weft's matrix product beside Eigen's, on one core. Compare each pair within one run.

#include <cstddef>
#include <memory>
#include <new>

#include <benchmark/benchmark.h>

#include <Eigen/Core>

#include <weft/backend/cpu/gemm.hpp>

namespace {

namespace kernels = weft::detail::kernels;
using weft::detail::Index;

constexpr std::align_val_t alignment{weft::detail::alignment};

struct Release {
    void operator()(float* values) const { ::operator delete(values, alignment); }
};

using Buffer = std::unique_ptr<float, Release>;

Buffer random_buffer(Index size) {
    Buffer buffer(static_cast<float*>(
        ::operator new(static_cast<std::size_t>(size) * sizeof(float), alignment)));
    Eigen::Map<Eigen::ArrayXf>(buffer.get(), size).setRandom();
    return buffer;
}

struct Problem {
    explicit Problem(const benchmark::State& state)
        : m(state.range(0)), n(state.range(1)), k(state.range(2)) {}

    Index m;
    Index n;
    Index k;
    Buffer a = random_buffer(m * k);
    Buffer b = random_buffer(k * n);
    Buffer c = random_buffer(m * n);
};

void measure(benchmark::State& state, const Problem& problem, auto multiply) {
    for ([[maybe_unused]] auto iteration : state) {
        multiply();
        benchmark::DoNotOptimize(problem.c.get());
        benchmark::ClobberMemory();
    }
    state.counters["flops"] = {static_cast<double>(2 * problem.m * problem.n * problem.k),
                               benchmark::Counter::kIsIterationInvariantRate};
}

struct Store {
    float* out;
    Index stride;

    [[gnu::always_inline]] void operator()(Index row, Index column, kernels::Register<float> sums,
                                           auto count) const {
        sums.store(out + row * stride + column, count);
    }
};

template <bool TransposeA, bool TransposeB>
void weft_product(benchmark::State& state) {
    const Problem p(state);
    const Buffer scratch =
        random_buffer(kernels::gemm_scratch<TransposeA, TransposeB, float, Index, Index, Index>);
    measure(state, p, [&] {
        kernels::multiply<TransposeA, TransposeB>(p.a.get(), p.b.get(), p.m, p.n, p.k,
                                                  scratch.get(), Store{p.c.get(), p.n});
    });
}

template <bool Transposed>
using EigenView = Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic,
                                           Transposed ? Eigen::ColMajor : Eigen::RowMajor>>;

template <bool TransposeA, bool TransposeB>
void eigen_product(benchmark::State& state) {
    const Problem p(state);
    const EigenView<TransposeA> a(p.a.get(), p.m, p.k);
    const EigenView<TransposeB> b(p.b.get(), p.k, p.n);
    EigenView<false> c(p.c.get(), p.m, p.n);
    measure(state, p, [&] { c.noalias() = a * b; });
}

void shapes(benchmark::internal::Benchmark* benchmark) {
    benchmark->ArgNames({"m", "n", "k"})
        ->Args({1, 128, 784})
        ->Args({32, 128, 784})
        ->Args({784, 128, 32})
        ->Args({1000, 10, 128})
        ->Args({1000, 1, 1000})
        ->Args({101, 203, 307})
        ->Args({256, 1024, 1024})
        ->Unit(benchmark::kMicrosecond);
}

// A layer's three products: its output, and the gradients of its input and of its weights.
BENCHMARK_TEMPLATE(weft_product, false, false)->Apply(shapes);
BENCHMARK_TEMPLATE(eigen_product, false, false)->Apply(shapes);
BENCHMARK_TEMPLATE(weft_product, false, true)->Apply(shapes);
BENCHMARK_TEMPLATE(eigen_product, false, true)->Apply(shapes);
BENCHMARK_TEMPLATE(weft_product, true, false)->Apply(shapes);
BENCHMARK_TEMPLATE(eigen_product, true, false)->Apply(shapes);

}  // namespace
