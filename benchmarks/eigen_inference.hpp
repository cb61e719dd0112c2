#pragma once

// Small models in Eigen's fixed-size types, as an expert writes them by hand. Which way to multiply
// is quickest depends on the sizes and the target, so a comparison tries each.
// Callers are `gnu::flatten`: in a large file, GCC would otherwise stop inlining Eigen.

#include <cstdint>

#include <Eigen/Core>

// GCC 12 warns about the deliberately undefined values in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"

namespace by_hand {

enum class Product : std::uint8_t {
    general,  ///< `matrix * vector`
    columns,  ///< A loop that adds up scaled columns.
    chains,   ///< The same into four sums, which do not wait for each other.
};

template <int Size>
using Vector = Eigen::Vector<float, Size>;

/// `kernel * input + bias`. With few units, each is a dot product along a row.
template <Product Method, int Inputs, int Units>
class Affine {
public:
    /// `kernel` is row-major [Inputs, Units].
    Affine(const float* kernel, const float* bias)
        : kernel_(Eigen::Map<const Eigen::Matrix<float, Units, Inputs>>(kernel)), bias_(bias) {}

    Vector<Units> operator()(const Vector<Inputs>& input) const {
        Vector<Units> sums = bias_;
        add_product(input, sums);
        return sums;
    }

    void add_product(const Vector<Inputs>& input, Vector<Units>& sums) const {
        if constexpr (Method == Product::general) {
            sums.noalias() += kernel_ * input;
        } else if constexpr (by_rows) {
            sums += kernel_.lazyProduct(input);
        } else if constexpr (Method == Product::chains && Inputs >= 4) {
            const auto term = [&](int i) { return kernel_.col(i) * input[i]; };
            sums += term(0);
            Vector<Units> second = term(1);
            Vector<Units> third = term(2);
            Vector<Units> fourth = term(3);
            for (int i = 4; i + 4 <= Inputs; i += 4) {
                sums += term(i);
                second += term(i + 1);
                third += term(i + 2);
                fourth += term(i + 3);
            }
            for (int i = Inputs - Inputs % 4; i < Inputs; ++i) sums += term(i);
            sums = (sums + second) + (third + fourth);
        } else {
            for (int i = 0; i < Inputs; ++i) sums += kernel_.col(i) * input[i];
        }
    }

private:
    static constexpr bool by_rows = Inputs > 1 && 4 * Units <= Inputs;

    Eigen::Matrix<float, Units, Inputs, by_rows ? Eigen::RowMajor : Eigen::ColMajor> kernel_;
    Vector<Units> bias_;
};

template <int Size>
Vector<Size> tanh(const Vector<Size>& sums) {
    return sums.array().tanh();
}

/// The quickest of Eigen's ways to a sigmoid.
auto sigmoid(const auto& array) { return 0.5F * (0.5F * array).tanh() + 0.5F; }

/// One step of an LSTM on one feature, with weights in Keras's layout.
template <Product Method, int Units>
class Lstm {
public:
    Lstm(const float* kernel, const float* recurrent_kernel, const float* bias)
        : recurrent_(recurrent_kernel, bias), kernel_(kernel) {}

    const Vector<Units>& operator()(float input) {
        const Vector<4 * Units> sums = recurrent_(h_) + input * kernel_;
        const auto gate = [&](int i) { return sums.template segment<Units>(i * Units).array(); };
        c_ = sigmoid(gate(1)) * c_.array() + sigmoid(gate(0)) * gate(2).tanh();
        h_ = sigmoid(gate(3)) * c_.array().tanh();
        return h_;
    }

private:
    Affine<Method, Units, 4 * Units> recurrent_;
    Vector<4 * Units> kernel_;
    Vector<Units> h_ = Vector<Units>::Zero();
    Vector<Units> c_ = Vector<Units>::Zero();
};

/// One step of a GRU on one feature, with weights in Keras's layout.
template <Product Method, int Units>
class Gru {
public:
    Gru(const float* kernel, const float* recurrent_kernel, const float* bias)
        : recurrent_(recurrent_kernel, bias + 3 * Units), kernel_(kernel), bias_(bias) {}

    const Vector<Units>& operator()(float input) {
        const Vector<3 * Units> recalled = recurrent_(h_);
        const Vector<3 * Units> given = bias_ + input * kernel_;
        const auto part = [](const auto& sums, int i) {
            return sums.template segment<Units>(i * Units).array();
        };
        const Vector<Units> reset = sigmoid(part(given, 1) + part(recalled, 1));
        const Vector<Units> next = (part(given, 2) + reset.array() * part(recalled, 2)).tanh();
        h_ = next.array() + sigmoid(part(given, 0) + part(recalled, 0)) * (h_ - next).array();
        return h_;
    }

private:
    Affine<Method, Units, 3 * Units> recurrent_;
    Vector<3 * Units> kernel_;
    Vector<3 * Units> bias_;
    Vector<Units> h_ = Vector<Units>::Zero();
};

/// One sample of a causal convolution with three taps, on a ring buffer.
template <Product Method, int Channels, unsigned Dilation>
class CausalConv {
public:
    CausalConv(const float* kernel, const float* bias)
        : oldest_(kernel, bias),
          middle_(kernel + Channels * Channels, bias),
          newest_(kernel + 2 * Channels * Channels, bias) {}

    Vector<Channels> operator()(const Vector<Channels>& input) {
        Vector<Channels> sums = oldest_(history_.col(at_));
        middle_.add_product(history_.col((at_ + Dilation) % (2 * Dilation)), sums);
        newest_.add_product(input, sums);
        history_.col(at_) = input;
        at_ = (at_ + 1) % (2 * Dilation);
        return sums;
    }

private:
    using History = Eigen::Matrix<float, Channels, 2 * Dilation>;

    Affine<Method, Channels, Channels> oldest_;
    Affine<Method, Channels, Channels> middle_;
    Affine<Method, Channels, Channels> newest_;
    History history_ = History::Zero();
    unsigned at_ = 0;
};

}  // namespace by_hand

#pragma GCC diagnostic pop
