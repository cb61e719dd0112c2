// Mistakes in custom ops and host ops, and in their use.

#include <string_view>
#include <tuple>

#include <weft/weft.hpp>

namespace custom_errors {

using weft::ops::Dims;

constexpr auto x = weft::placeholder<"x", float, 3>();
constexpr auto pair = weft::host_op<"pair", std::tuple<float, int>(weft::Tensor<float, 3>)>();

void use(auto) {}

struct Cube : weft::ops::Elementwise<"cube"> {
    static auto apply(auto a) { return a * a * a; }
};

struct Shapeless : weft::ops::Kernel<"shapeless"> {
    static void run(auto out, auto in) { out[0] = in[0]; }
};

struct First : Shapeless {
    static constexpr std::string_view check(const Dims& in) {
        return in.rank == 1 ? "" : "needs a vector";
    }
    static constexpr Dims shape(const Dims&) { return {}; }
};

struct WithUnusedScratch : First {
    static constexpr Dims scratch(const Dims& in) { return in; }
};

void a_gradient_needs_a_rule() {
#if CASE == 1
    // shows: no rule
    // shows: cube
    use(weft::gradient(weft::make_op<Cube>()(x), x));
#elif CASE == 0
    use(weft::gradient(x * weft::stop_gradient(weft::make_op<Cube>()(x)), x));
#endif
}

void a_kernel_needs_a_shape_rule() {
#if CASE == 2
    // shows: shape(Dims...)
    // shows: Shapeless
    use(weft::make_op<Shapeless>()(x));
#elif CASE == 0
    use(weft::make_op<First>()(x));
#endif
}

void run_takes_what_its_op_declares() {
#if CASE == 3
    // shows: run(out, operands...)
    // shows: WithUnusedScratch
    use(weft::make_op<WithUnusedScratch>()(x));
#elif CASE == 0
    use(weft::make_op<First>()(x));
#endif
}

void an_op_says_why_it_refuses_a_shape() {
#if CASE == 4
    // shows: needs a vector
    // culprit: [3, 1]
    use(weft::make_op<First>()(weft::reshape<3, 1>(x)));
#elif CASE == 0
    use(weft::make_op<First>()(weft::reshape<3>(x)));
#endif
}

void a_host_op_has_no_gradient() {
#if CASE == 5
    // shows: no rule
    // shows: pair
    use(weft::gradient(weft::get<0>(pair(x)), x));
#elif CASE == 0
    use(weft::gradient(x * weft::stop_gradient(weft::get<0>(pair(x))), x));
#endif
}

void a_callable_has_the_signature([[maybe_unused]] weft::Session<pair>& session) {
#if CASE == 6
    // shows: host op's signature
    session[pair].bind([] { return 1.F; });
#elif CASE == 0
    session[pair].bind([](const auto& given) { return std::tuple{given[0], 1}; });
#endif
}

}  // namespace custom_errors
