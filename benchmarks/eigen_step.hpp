#pragma once

// The baseline for weft's main job: one Adam step of a 784-128-10 net, written by hand with Eigen.

#include <algorithm>
#include <cmath>
#include <span>

#include <Eigen/Core>

#include <weft/kernels/float_mode.hpp>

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
        const float loss = differentiate_loss(labels);

        w2_.gradient.noalias() = logits_ * hidden_.transpose();
        b2_.gradient.col(0) = logits_.rowwise().sum();
        hidden_gradient_.noalias() = w2_.value.transpose() * logits_;
        mask_hidden_gradient();
        w1_.gradient.noalias() = hidden_gradient_ * x.transpose();
        b1_.gradient.col(0) = hidden_gradient_.rowwise().sum();

        beta1_power_ *= beta1;
        beta2_power_ *= beta2;
        const float rate = learning_rate * std::sqrt(1 - beta2_power_) / (1 - beta1_power_);
        for (Parameter* parameter : {&w1_, &b1_, &w2_, &b2_}) parameter->update(rate);
        return loss;
    }

private:
    static constexpr float learning_rate = 1e-3f;
    static constexpr float beta1 = 0.9f;
    static constexpr float beta2 = 0.999f;
    static constexpr float epsilon = 1e-7f;

    struct Parameter {
        Parameter(std::span<const float> initial, int rows, int columns)
            : value(Eigen::Map<const Eigen::MatrixXf>(initial.data(), rows, columns)),
              gradient(rows, columns),
              mean(Eigen::ArrayXf::Zero(value.size())),
              variance(Eigen::ArrayXf::Zero(value.size())) {}

        /// Eigen makes a pass for each assignment. Short runs make the three into one over memory.
        void update(float rate) {
            constexpr int run = 64;
            Eigen::Index first = 0;
            for (; first + run <= value.size(); first += run) update_run<run>(first, run, rate);
            update_run<Eigen::Dynamic>(first, value.size() - first, rate);
        }

        template <int Size>
        void update_run(Eigen::Index first, Eigen::Index size, float rate) {
            using Run = Eigen::Map<Eigen::Array<float, Size, 1>, Eigen::AlignedMax>;
            const Run g(gradient.data() + first, size);
            Run m(mean.data() + first, size);
            Run v(variance.data() + first, size);
            Run w(value.data() + first, size);
            m = beta1 * m + (1 - beta1) * g;
            v = beta2 * v + (1 - beta2) * g.square();
            w -= rate * m / (v.sqrt() + epsilon);
        }

        Eigen::MatrixXf value;
        Eigen::MatrixXf gradient;
        Eigen::ArrayXf mean;
        Eigen::ArrayXf variance;
    };

    /// Replaces the logits with the gradient of the mean loss, and returns that loss.
    float differentiate_loss(const int* labels) {
        const Eigen::Index batch = logits_.cols();
        const float share = 1 / static_cast<float>(batch);
        per_example_ = logits_.colwise().maxCoeff();
        logits_.array().rowwise() -= per_example_;
        float loss = 0;
        for (Eigen::Index i = 0; i < batch; ++i) loss -= logits_(labels[i], i);

        logits_ = logits_.array().exp();
        per_example_ = logits_.colwise().sum();
        loss += per_example_.log().sum();
        per_example_ = share / per_example_;
        logits_.array().rowwise() *= per_example_;
        for (Eigen::Index i = 0; i < batch; ++i) logits_(labels[i], i) -= share;
        return loss * share;
    }

    /// Eigen 3.4 does not vectorise `select`, but compilers do this loop.
    void mask_hidden_gradient() {
        float* gradient = hidden_gradient_.data();
        std::transform(gradient, gradient + hidden_.size(), hidden_.data(), gradient,
                       [](float g, float h) { return h > 0 ? g : 0.0f; });
    }

    Parameter w1_;
    Parameter b1_;
    Parameter w2_;
    Parameter b2_;
    Eigen::Matrix<float, units, Eigen::Dynamic> hidden_;
    Eigen::Matrix<float, units, Eigen::Dynamic> hidden_gradient_;
    Eigen::Matrix<float, classes, Eigen::Dynamic> logits_;
    Eigen::Array<float, 1, Eigen::Dynamic> per_example_;
    float beta1_power_ = 1;
    float beta2_power_ = 1;
};
