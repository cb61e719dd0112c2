// One part of the program. It is compiled twice, with its own -march and its own name for PART.

#include <memory>
#include <span>
#include <typeinfo>

#include "graph.hpp"

namespace {

using namespace guest;

Session* open_session() { return std::make_unique<Session>().release(); }

Output step(Session& session, const Input& input) {
    return std::get<1>(session.run(train, product, x = input));
}

auto read_kernel(Session& session) { return session[kernel].read(); }

float count_lanes(Session& session, const Input& input) {
    return session.run(lanes, x = input)(0, 0);
}

Model* freeze(Session& session) { return new Model{weft::freeze<1>(session, product)}; }

// The members of `Model` itself are the user's inline functions, of which the linker keeps one.
Model* copy(const Model& model) { return new Model{model.frozen}; }

bool update(Model& model, const Model& newer) { return model.frozen.update(newer.frozen); }

weft::Status predict(Model& model, const float* input, Row& output) {
    return model.frozen(x = std::span(input, inputs), weft::into(product, output));
}

void close_both(Session* session, Model* model) {
    delete session;
    delete model;
}

void sleep_on_own_queue() {
    weft::FifoQueue<int> empty(1);
    static_cast<void>(empty.dequeue(weft::timeout(std::chrono::seconds(60))));
}

void enter(weft::CriticalSection& section) {
    section.execute([] {}, weft::timeout(std::chrono::seconds(60)));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const guest::Part* PART() {
    static const guest::Part part{typeid(guest::Session).name(),
                                  typeid(decltype(guest::Model::frozen)).name(),
                                  weft::detail::kernels::lanes_of<float>,
                                  open_session,
                                  step,
                                  read_kernel,
                                  count_lanes,
                                  freeze,
                                  copy,
                                  update,
                                  predict,
                                  close_both,
                                  sleep_on_own_queue,
                                  enter};
    return &part;
}
