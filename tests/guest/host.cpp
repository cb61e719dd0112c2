// Passes weft's objects, errors and stops between two parts that differ in -march. The parts are
// linked in, or else they are the two libraries that the arguments name.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <iostream>
#include <latch>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include <dlfcn.h>

#include "graph.hpp"

extern "C" [[gnu::weak]] const guest::Part* narrow_part();
extern "C" [[gnu::weak]] const guest::Part* wide_part();

namespace {

using namespace guest;

void require(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

const Part& load(const char* library, const char* entry) {
    void* const handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) throw std::runtime_error(dlerror());
    return *reinterpret_cast<const Part* (*)()>(dlsym(handle, entry))();
}

Input some_input() {
    Input input(rows);
    float angle = 0;
    for (float& value : input) value = std::sin(angle += 0.7F);
    return input;
}

float dot(const Input& input, int row, const auto& weights, int column) {
    float sum = 0;
    for (int i = 0; i < inputs; ++i) sum += input(row, i) * weights(i, column);
    return sum;
}

bool near(float got, float wanted) { return std::abs(got - wanted) < 1e-4F; }

void take_turns_to_train(const Part& maker, const Part& other) {
    const Input input = some_input();
    Session* const session = maker.open();
    for (const Part* part : {&other, &maker, &other}) {
        const auto before = maker.read(*session);
        const Output output = part->step(*session, input);
        const auto after = other.read(*session);
        for (int column = 0; column < outputs; ++column) {
            for (int row = 0; row < rows; ++row)
                require(near(output(row, column), dot(input, row, before, column)), "a product");
            for (int i = 0; i < inputs; ++i) {
                float slope = 0;
                for (int row = 0; row < rows; ++row)
                    slope += 2 * output(row, column) * input(row, i);
                require(near(after(i, column), before(i, column) - 0.01F * slope), "a new weight");
            }
        }
        require(part->count_lanes(*session, input) == static_cast<float>(part->lanes),
                "a part ran the other's kernels");
    }
    other.close(session, nullptr);
}

void a_frozen_model_stays_with_its_maker(const Part& maker, const Part& other) {
    const Input input = some_input();
    Session* const session = other.open();
    Model* const model = maker.freeze(*session);
    Model* const others_own = other.freeze(*session);
    Model* const others_copy = other.copy(*model);
    Row output{};
    const auto is_refused = [&](const Part& part, Model& foreign) {
        return part.predict(foreign, input.data(), output).code == weft::Status::Code::other_target;
    };
    require(is_refused(other, *model), "a foreign model was not refused");
    require(is_refused(maker, *others_copy) && is_refused(other, *others_copy),
            "a foreign copy was not refused");
    require(!maker.update(*model, *others_own) && !other.update(*model, *others_own),
            "foreign weights were not refused");

    require(maker.predict(*model, input.data(), output).ok(), "a model failed with its maker");
    const auto weights = maker.read(*session);
    int column = 0;
    for (const float value : output)
        require(near(value, dot(input, 0, weights, column++)), "a frozen product");
    other.close(session, model);
    other.close(nullptr, others_own);
    maker.close(nullptr, others_copy);
}

void a_stop_and_its_error_cross(const Part& part) {
    std::atomic<bool> was_cancelled = false;
    weft::Coordinator coord;
    coord.spawn([&] {
        try {
            part.sleep();
        } catch (const weft::CancelledError&) {
            was_cancelled = true;
        }
    });
    coord.request_stop();
    coord.join();
    require(was_cancelled, "a stop did not end a wait");
}

/// Each thread holds one section, and waits for the other's in its own part.
void a_deadlock_is_seen(const Part& first, const Part& second) {
    weft::CriticalSection sections[2];
    std::latch both_inside(2);
    std::atomic<int> refusals = 0;
    const auto cross = [&](const Part& part, int own) {
        try {
            sections[own].execute([&] {
                both_inside.arrive_and_wait();
                part.enter(sections[1 - own]);
            });
        } catch (const weft::FailedPreconditionError&) {
            ++refusals;
        }
    };
    std::thread thread([&] { cross(first, 0); });
    cross(second, 1);
    thread.join();
    require(refusals == 1, "a deadlock was not seen once");
}

}  // namespace

int main(int argc, char** argv) try {
    const Part& narrow = argc == 3 ? load(argv[1], "narrow_part") : *narrow_part();
    const Part& wide = argc == 3 ? load(argv[2], "wide_part") : *wide_part();
    require(narrow.lanes < wide.lanes, "the parts have one target");
    require(std::string_view(narrow.session_symbol) == wide.session_symbol,
            "a Session in a signature would not link");
    require(std::string_view(narrow.frozen_symbol) != wide.frozen_symbol,
            "a foreign Frozen in a signature would link");

    // First, so that the parts use the state of the process before the host does.
    a_deadlock_is_seen(wide, narrow);
    a_stop_and_its_error_cross(narrow);
    a_stop_and_its_error_cross(wide);
    take_turns_to_train(narrow, wide);
    take_turns_to_train(wide, narrow);
    a_frozen_model_stays_with_its_maker(narrow, wide);
    a_frozen_model_stays_with_its_maker(wide, narrow);
} catch (const std::exception& error) {
    std::cerr << "host: " << error.what() << '\n';
    return 1;
}
