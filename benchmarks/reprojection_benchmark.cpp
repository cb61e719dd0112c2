// Reprojection residuals with their Jacobians, beside Ceres's automatic derivatives.

#include <cstddef>
#include <vector>

#include <benchmark/benchmark.h>
#include <ceres/autodiff_cost_function.h>
#include <ceres/rotation.h>

#include "models/dynamics.hpp"

namespace {

constexpr std::size_t count = 10'000;

/// Each observation has a camera of its own.
const auto all_cameras = dynamics::some_numbers<count * 9>();
const auto all_points = dynamics::some_numbers<count * 3>();
const auto all_pixels = dynamics::some_numbers<count * 2>();

struct Residual {
    const double* pixel;

    template <class T>
    bool operator()(const T* camera, const T* point, T* residual) const {
        T seen[3];
        ceres::AngleAxisRotatePoint(camera, point, seen);
        const T depth = -(seen[2] + camera[5]);
        const T flat[] = {(seen[0] + camera[3]) / depth, (seen[1] + camera[4]) / depth};
        const T radius = flat[0] * flat[0] + flat[1] * flat[1];
        const T scale = camera[6] * (1.0 + radius * (camera[7] + camera[8] * radius));
        for (int i = 0; i < 2; ++i) residual[i] = scale * flat[i] - pixel[i];
        return true;
    }
};

struct Ceres {
    std::vector<double> residuals = std::vector<double>(count * 2);
    std::vector<double> by_camera = std::vector<double>(count * 18);
    std::vector<double> by_point = std::vector<double>(count * 6);

    /// One cost function on the stack serves all, which spares it any virtual call.
    [[gnu::flatten]] void operator()() {
        Residual residual{};
        const ceres::AutoDiffCostFunction<Residual, 2, 9, 3> cost(&residual,
                                                                  ceres::DO_NOT_TAKE_OWNERSHIP);
        for (std::size_t i = 0; i < count; ++i) {
            residual.pixel = &all_pixels[2 * i];
            const double* const parameters[] = {&all_cameras[9 * i], &all_points[3 * i]};
            double* jacobians[] = {&by_camera[18 * i], &by_point[6 * i]};
            cost.Evaluate(parameters, &residuals[2 * i], jacobians);
        }
    }
};

void with_ceres(benchmark::State& state) {
    Ceres peer;
    for ([[maybe_unused]] auto iteration : state) {
        peer();
        benchmark::ClobberMemory();
    }
}

constexpr auto cameras = weft::placeholder<"cameras", double, weft::dynamic, 9>();
constexpr auto points = weft::placeholder<"points", double, weft::dynamic, 3>();
constexpr auto pixels = weft::placeholder<"pixels", double, weft::dynamic, 2>();
constexpr auto residuals = weft::vmap(dynamics::linearized_residual, cameras, points, pixels);

void with_weft(benchmark::State& state) {
    weft::Frozen<count, residuals> model;
    const auto run = [&]() -> auto& {
        return model(cameras = all_cameras, points = all_points, pixels = all_pixels);
    };
    Ceres peer;
    peer();
    const auto& [errors, by_camera, by_point] = run();
    if (!dynamics::agree(errors, peer.residuals) || !dynamics::agree(by_camera, peer.by_camera) ||
        !dynamics::agree(by_point, peer.by_point))
        return state.SkipWithError("Ceres gives other results");
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(&run());
        benchmark::ClobberMemory();
    }
}

BENCHMARK(with_weft)->Name("reprojection/weft")->UseRealTime();
BENCHMARK(with_ceres)->Name("reprojection/ceres")->UseRealTime();

}  // namespace
