// A graph that several parts of one program share, and the way into each part.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/weft.hpp>

namespace guest {

using namespace weft::literals;

inline constexpr int rows = 5;
inline constexpr int inputs = 21;
inline constexpr int outputs = 43;

using Input = weft::Tensor<float, weft::dynamic, inputs>;
using Output = weft::Tensor<float, weft::dynamic, outputs>;
using Row = std::array<float, outputs>;

/// Gives the number of lanes that the code which runs it was compiled for.
struct CountLanes : weft::ops::Elementwise<"count_lanes"> {
    template <class V>
    static V apply(V) {
        return weft::ops::splat<V>(V::size);
    }
};

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, inputs>();
constexpr auto kernel = weft::variable<"kernel", float, inputs, outputs>(weft::glorot_uniform);
constexpr auto product = weft::matmul(x, kernel);
constexpr auto train = weft::sgd(0.01_w).minimize(weft::sum(weft::square(product)));
constexpr auto lanes = weft::make_op<CountLanes>()(product);

using Session = weft::Session<train>;

/// A class of the user's hides a frozen model's type from the linker.
struct Model {
    weft::Frozen<1, product> frozen;
};

struct Part {
    const char* session_symbol;
    const char* frozen_symbol;
    int lanes;

    Session* (*open)();
    Output (*step)(Session&, const Input&);
    weft::Tensor<float, inputs, outputs> (*read)(Session&);
    float (*count_lanes)(Session&, const Input&);

    Model* (*freeze)(Session&);
    Model* (*copy)(const Model&);
    bool (*update)(Model&, const Model&);
    weft::Status (*predict)(Model&, const float*, Row&);
    void (*close)(Session*, Model*);

    /// Each blocks or throws.
    void (*sleep)();
    void (*enter)(weft::CriticalSection&);
};

}  // namespace guest
