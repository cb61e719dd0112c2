// Mistakes in jvp, vmap, the solvers and einsum.

#include <weft/frozen.hpp>

using namespace weft::literals;

constexpr auto v = weft::placeholder<"v", float, 3>();
constexpr auto m = weft::placeholder<"m", float, 2, 3>();
constexpr auto total = weft::variable<"total", float>(0_w);

void use(auto) {}

void a_tangent_is_like_its_input() {
#if CASE == 1
    // shows: a tangent for each input
    use(weft::jvp(v * v, v, m));
#elif CASE == 0
    use(weft::jvp(v * v, v, v));
#endif
}

void operands_of_vmap_have_one_first_size() {
    const auto product = [](auto a, auto b) { return a * b; };
#if CASE == 2
    // shows: first axis of one size
    use(weft::vmap(product, m, v));
#elif CASE == 0
    use(weft::vmap(product, v, v));
#endif
}

void vmap_maps_no_write() {
#if CASE == 3
    // shows: a value for each slice
    // culprit: assign_add
    use(weft::vmap([](auto a) { return total.assign_add(a); }, v));
#elif CASE == 0
    use(total.assign_add(weft::sum(weft::vmap([](auto a) { return a; }, v))));
#endif
}

void a_solver_takes_square_matrices() {
#if CASE == 4
    // shows: square matrices
    use(weft::solve(m, v));
#elif CASE == 0
    use(weft::solve(weft::einsum<"i,j">(v, v), v));
#endif
}

void a_letter_has_one_size() {
#if CASE == 5
    // shows: must have one size
    use(weft::einsum<"ij,i">(m, v));
#elif CASE == 0
    use(weft::einsum<"ij,j">(m, v));
#endif
}

struct Opaque : weft::ops::Elementwise<"opaque"> {
    static constexpr bool is_differentiable = false;
    static auto apply(auto a) { return a; }
};

template <bool IsOpaque>
struct Copy : weft::ops::Kernel<"copy"> {
    static constexpr auto shape(const weft::ops::Dims& in) { return in; }
    static void run(auto out, auto in) { std::copy(in.begin(), in.end(), out.begin()); }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto) {
        return weft::get<IsOpaque>(weft::list(dy, weft::make_op<Opaque>()(dy)));
    }
};

void a_jvp_is_never_silently_zero() {
#if CASE == 6
    // shows: does not follow from its gradient
    // culprit: copy
    use(weft::jvp(weft::make_op<Copy<true>>()(v), v, v));
#elif CASE == 0
    use(weft::jvp(weft::make_op<Copy<false>>()(v), v, v));
#endif
}
