#pragma once

// The baseline for weft's main job: one Adam step of a 784-128-10 net, written by hand with Eigen.

#include <span>

#include <Eigen/Core>

#include <weft/backend/cpu/simd/float_mode.hpp>

#include "models/eigen_parts.hpp"

/// Matrices hold one example per column, so the caller's row-major data is used where it lies.
/// Nothing is allocated after the first step at a batch size, but for Eigen's own product buffers.
class EigenStep {
public:
    static constexpr int inputs = 784;
    static constexpr int units = 128;
    static constexpr int classes = 10;

    /// The kernels are row-major: `w1` is [inputs, units] and `w2` is [units, classes].
    EigenStep(std::span<const float> w1, std::span<const float> b1, std::span<const float> w2,
              std::span<const float> b2)
        : w1_(w1, units, inputs), b1_(b1, units, 1), w2_(w2, classes, units), b2_(b2, classes, 1) {}

    /// Returns the mean cross-entropy before the update.
    float step(const float* images, const int* labels, int batch) {
        const weft::detail::kernels::FlushDenormals flush;
        const Eigen::Map<const Eigen::MatrixXf> x(images, inputs, batch);

        hidden_.noalias() = w1_.value * x;
        hidden_ = (hidden_.colwise() + b1_.value.col(0)).cwiseMax(0.0f);
        logits_.noalias() = w2_.value * hidden_;
        logits_.colwise() += b2_.value.col(0);
        const float loss = cross_entropy_.differentiate(logits_, labels);

        w2_.gradient.noalias() = logits_ * hidden_.transpose();
        b2_.gradient.col(0) = logits_.rowwise().sum();
        hidden_gradient_.noalias() = w2_.value.transpose() * logits_;
        models::mask_by_relu(hidden_gradient_, hidden_);
        w1_.gradient.noalias() = hidden_gradient_ * x.transpose();
        b1_.gradient.col(0) = hidden_gradient_.rowwise().sum();

        const float rate = schedule_.next_rate();
        for (models::AdamParameter* parameter : {&w1_, &b1_, &w2_, &b2_}) parameter->update(rate);
        return loss;
    }

private:
    models::AdamParameter w1_;
    models::AdamParameter b1_;
    models::AdamParameter w2_;
    models::AdamParameter b2_;
    Eigen::Matrix<float, units, Eigen::Dynamic> hidden_;
    Eigen::Matrix<float, units, Eigen::Dynamic> hidden_gradient_;
    Eigen::Matrix<float, classes, Eigen::Dynamic> logits_;
    models::CrossEntropy cross_entropy_;
    models::AdamSchedule schedule_;
};
