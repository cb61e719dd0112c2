#pragma once

// A dense ReLU net of any sizes and its Adam step, written by hand with Eigen.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>

#include <Eigen/Core>

#include <weft/backend/cpu/simd/float_mode.hpp>

#include "eigen_parts.hpp"

namespace models {

template <int Inputs, int... Units>
class EigenLayers {
public:
    explicit EigenLayers(std::span<const std::span<const float>>) {}
};

/// A layer and those after it. Matrices hold one example per column, so the caller's row-major
/// data is used where it lies.
template <int Inputs, int Units, int... Later>
class EigenLayers<Inputs, Units, Later...> {
public:
    using Input = Eigen::Map<const Eigen::Matrix<float, Inputs, Eigen::Dynamic>>;

    explicit EigenLayers(std::span<const std::span<const float>> weights)
        : kernel_(weights[0], Units, Inputs),
          bias_(weights[1], Units, 1),
          later_(weights.subspan(2)) {}

    /// Gives the last layer's output.
    auto& forward(const Input& x) {
        const Eigen::Map<const Column> bias(bias_.value.data());
        output_.resize(Units, x.cols());
        if (x.cols() <= few_examples) {
            for (Eigen::Index j = 0; j < x.cols(); ++j) multiply_example(x, j);
        } else {
            output_.noalias() = as_kernel(kernel_.value) * x;
        }

        if constexpr (is_last) {
            output_.colwise() += bias;
            return output_;
        } else {
            output_ = (output_.colwise() + bias).cwiseMax(0.0f);
            return later_.forward({output_.data(), Units, x.cols()});
        }
    }

    /// Updates the weights, once the last output has been replaced with its gradient. A first layer
    /// passes `nullptr` for the gradient of its input.
    template <class InputGradient>
    void backward(const Input& x, InputGradient input_gradient, float rate) {
        if constexpr (!is_last) {
            later_.backward({output_.data(), Units, x.cols()}, &gradient_, rate);
            mask_by_relu(gradient_, output_);
        }
        const Columns& gradient = is_last ? output_ : gradient_;

        if constexpr (!std::is_null_pointer_v<InputGradient>) {
            multiply_back(gradient, *input_gradient);
        }
        if (x.cols() == 1) {
            as_kernel(kernel_.gradient).noalias() = gradient.col(0) * x.col(0).transpose();
        } else {
            as_kernel(kernel_.gradient).noalias() = gradient * x.transpose();
        }
        Eigen::Map<Column>(bias_.gradient.data()) = gradient.rowwise().sum();
        kernel_.update(rate);
        bias_.update(rate);
    }

private:
    static constexpr bool is_last = sizeof...(Later) == 0;

    /// For so few, the matrix product's packing costs more than it saves.
    static constexpr Eigen::Index few_examples = 4;

    using Column = Eigen::Vector<float, Units>;
    using Columns = Eigen::Matrix<float, Units, Eigen::Dynamic>;
    /// Eigen refuses large fixed-size types even in a Map.
    using Kernel = Eigen::Matrix<float, Units, (Inputs * Units <= 4096 ? Inputs : Eigen::Dynamic)>;

    static auto as_kernel(Eigen::MatrixXf& matrix) {
        return Eigen::Map<Kernel, Eigen::AlignedMax>(matrix.data(), Units, Inputs);
    }

    /// Where the sums fit in registers, adding up columns is quicker than Eigen's own product.
    void multiply_example(const Input& x, Eigen::Index j) {
        const auto kernel = as_kernel(kernel_.value);
        if constexpr (Units <= 32) {
            Column sums = Column::Zero();
            for (int i = 0; i < Inputs; ++i) sums += kernel.col(i) * x(i, j);
            output_.col(j) = sums;
        } else {
            output_.col(j).noalias() = kernel * x.col(j);
        }
    }

    void multiply_back(const Columns& gradient, auto& result) {
        const auto kernel = as_kernel(kernel_.value);
        result.resize(Inputs, gradient.cols());
        if (gradient.cols() <= few_examples) {
            for (Eigen::Index j = 0; j < gradient.cols(); ++j)
                result.col(j).noalias() = kernel.transpose() * gradient.col(j);
        } else {
            result.noalias() = kernel.transpose() * gradient;
        }
    }

    AdamParameter kernel_;
    AdamParameter bias_;
    Columns output_;
    Columns gradient_;
    EigenLayers<Units, Later...> later_;
};

/// Nothing is allocated after the first call at a batch size, but for Eigen's own product buffers.
template <int Inputs, int... Units>
class EigenNet {
public:
    /// Each layer's row-major kernel [inputs, units], then its bias.
    explicit EigenNet(const auto&... weights)
        : layers_(std::initializer_list<std::span<const float>>{weights...}) {}

    std::span<const float> infer(const float* inputs, int batch) {
        const auto& logits = layers_.forward({inputs, Inputs, batch});
        return {logits.data(), static_cast<std::size_t>(logits.size())};
    }

    /// Returns the mean cross-entropy before the update.
    float step(const float* inputs, const int* labels, int batch) {
        const weft::detail::kernels::FlushDenormals flush;
        auto& logits = layers_.forward({inputs, Inputs, batch});
        const float loss = cross_entropy_.differentiate(logits, labels);
        layers_.backward({inputs, Inputs, batch}, nullptr, schedule_.next_rate());
        return loss;
    }

private:
    EigenLayers<Inputs, Units...> layers_;
    CrossEntropy cross_entropy_;
    AdamSchedule schedule_;
};

}  // namespace models
