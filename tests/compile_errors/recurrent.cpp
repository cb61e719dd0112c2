// The rules of recurrent layers.

#include <weft/frozen.hpp>

constexpr auto x = weft::placeholder<"x", float, weft::dynamic, weft::dim<"time">, 7>();
constexpr auto encoder = weft::gru<"encoder", 11>();

template <int... Sizes>
constexpr auto weights = weft::variable<"weights", float, Sizes...>(weft::zeros);

void use(auto) {}

void the_input_has_a_time_axis() {
#if CASE == 1
    // shows: encoder
    // shows: 7
    // shows: [batch, time, features]
    use(weft::dense<"out", 2>()(encoder(weft::sum<1>(x))));
#elif CASE == 0
    use(weft::dense<"out", 2>()(encoder(x)));
#endif
}

void a_kernel_fits_the_features() {
#if CASE == 2
    // shows: imported
    // shows: Shape<6
    // shows: Shape<7
    use(weft::lstm<"imported">(weights<6, 20>, weights<5, 20>, weights<20>)(x));
#elif CASE == 0
    use(weft::lstm<"imported">(weights<7, 20>, weights<5, 20>, weights<20>)(x));
#endif
}

void an_initial_state_fits_the_units() {
#if CASE == 3
    // shows: decoder
    // shows: 11
    // shows: 13
    use(weft::gru<"decoder", 13>()(x, encoder(x)));
#elif CASE == 0
    use(weft::gru<"decoder", 11>()(x, encoder(x)));
#endif
}

void streaming_needs_a_static_batch() {
#if CASE == 4
    // shows: encoder
    // shows: static batch
    use(encoder(x, weft::streaming));
#elif CASE == 0
    use(encoder(weft::slice<0, 0, 1>(x), weft::streaming));
#endif
}

void a_bidirectional_layer_does_not_stream() {
#if CASE == 5
    // shows: encoder/backward
    // shows: cannot stream
    use(weft::bidirectional(encoder)(x, weft::streaming));
#elif CASE == 0
    use(weft::bidirectional(encoder)(x, weft::training));
#endif
}
