#pragma once

// What the hand-written Eigen baselines share: Adam, the loss, and ReLU's gradient.

#include <algorithm>
#include <cmath>
#include <span>

#include <Eigen/Core>

namespace models {

class AdamSchedule {
public:
    static constexpr float beta1 = 0.9f;
    static constexpr float beta2 = 0.999f;

    /// The learning rate of the next step, with the correction of the moments' bias.
    float next_rate() {
        beta1_power_ *= beta1;
        beta2_power_ *= beta2;
        return 1e-3f * std::sqrt(1 - beta2_power_) / (1 - beta1_power_);
    }

private:
    float beta1_power_ = 1;
    float beta2_power_ = 1;
};

struct AdamParameter {
    AdamParameter(std::span<const float> initial, int rows, int columns)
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
        constexpr float beta1 = AdamSchedule::beta1;
        constexpr float beta2 = AdamSchedule::beta2;
        constexpr float epsilon = 1e-7f;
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

/// For logits with one example per column.
class CrossEntropy {
public:
    /// Replaces the logits with the gradient of the mean loss, and returns that loss.
    float differentiate(auto& logits, const int* labels) {
        const Eigen::Index batch = logits.cols();
        const float share = 1 / static_cast<float>(batch);
        per_example_ = logits.colwise().maxCoeff();
        logits.array().rowwise() -= per_example_;
        float loss = 0;
        for (Eigen::Index i = 0; i < batch; ++i) loss -= logits(labels[i], i);

        logits = logits.array().exp();
        per_example_ = logits.colwise().sum();
        loss += per_example_.log().sum();
        per_example_ = share / per_example_;
        logits.array().rowwise() *= per_example_;
        for (Eigen::Index i = 0; i < batch; ++i) logits(labels[i], i) -= share;
        return loss * share;
    }

private:
    Eigen::Array<float, 1, Eigen::Dynamic> per_example_;
};

/// Eigen 3.4 does not vectorise `select`, but compilers do this loop.
void mask_by_relu(auto& gradient, const auto& output) {
    std::transform(gradient.data(), gradient.data() + gradient.size(), output.data(),
                   gradient.data(), [](float g, float h) { return h > 0 ? g : 0.0f; });
}

}  // namespace models
