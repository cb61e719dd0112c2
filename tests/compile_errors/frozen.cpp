// Misuse of frozen models. run.py describes the form of a case.

#include <array>

#include <weft/weft.hpp>

namespace frozen_misuse {

using namespace weft::literals;

constexpr auto level = weft::placeholder<"level", float>();
constexpr auto gain = weft::variable<"gain", float>(1_w);
constexpr auto louder = level * gain;

void the_session_owns_the_weights() {
#if CASE == 1
    // shows: does not own this variable
    // shows: gain
    const auto model = weft::freeze(weft::Session<>{}, louder);
#elif CASE == 0
    const auto model = weft::freeze(weft::Session<gain>{}, louder);
#endif
}

void a_frozen_model_has_no_queue() {
#if CASE == 2
    // shows: never waits
    // shows: levels
    const weft::Frozen<1, weft::fifo_queue<"levels", 4, float>().dequeue<"next">() * gain> model;
#elif CASE == 0
    const weft::Frozen<1, louder> model;
#endif
}

void every_placeholder_is_fed(weft::Frozen<1, louder>& model) {
#if CASE == 3
    // shows: missing feed
    // culprit: level
    model();
#elif CASE == 0
    model(level = 1.F);
#endif
}

void only_placeholders_are_fed(weft::Frozen<1, louder>& model) {
#if CASE == 4
    // shows: only for a placeholder
    // shows: gain
    model(level = 1.F, gain = 2.F);
#elif CASE == 0
    model(level = 1.F);
#endif
}

void a_buffer_names_its_fetch(weft::Frozen<1, louder>& model, std::array<float, 1>& out) {
#if CASE == 5
    // shows: weft::into(y, buffer)
    [[maybe_unused]] const auto status = model(level = 1.F, out);
#elif CASE == 0
    [[maybe_unused]] const auto status = model(level = 1.F, weft::into(louder, out));
#endif
}

void a_fetch_has_one_buffer(weft::Frozen<1, louder>& model, std::array<float, 1>& out) {
#if CASE == 6
    // shows: one buffer
    const weft::Status status =
        model(level = 1.F, weft::into(louder, out), weft::into(louder, out));
#elif CASE == 0
    [[maybe_unused]] const auto status = model(level = 1.F, weft::into(louder, out));
#endif
}

void a_truth_cannot_show_a_failure(weft::Frozen<1, (louder > 1_w)>& model,
                                   std::array<bool, 1>& out) {
#if CASE == 7
    // shows: pass for a valid
    out[0] = model(level = 1.F);
#elif CASE == 0
    [[maybe_unused]] const auto status = model(level = 1.F, weft::into(louder > 1_w, out));
#endif
}

constexpr auto block = weft::placeholder<"block", float, weft::dim<"time">>();

void a_limit_names_a_size() {
#if CASE == 8
    // shows: no input or variable has the size
    // shows: tiem
    const weft::Frozen<1, block * gain, weft::limit<"tiem", 64>> model;
#elif CASE == 0
    const weft::Frozen<1, block * gain, weft::limit<"time", 64>> model;
#endif
}

void weights_have_a_known_format() {
#if CASE == 9
    // shows: weights are narrowed to
    const weft::Frozen<1, louder, weft::weights_as<int>> model;
#elif CASE == 0
    const weft::Frozen<1, louder, weft::weights_as<weft::int4>> model;
#endif
}

constexpr auto gains = weft::variable<"gains", float, weft::dim<"bands">>(1_w);

void a_size_of_a_variable_has_a_limit() {
#if CASE == 10
    // shows: limit above 1
    const weft::Frozen<1, level * gains> model;
#elif CASE == 0
    const weft::Frozen<1, level * gains, weft::limit<"bands", 8>> model;
#endif
}

}  // namespace frozen_misuse
