// The spotter in WebAssembly: from a checkpoint, and from prepared weights.

#include <array>

#include "keywords.hpp"

int main() {
    using keywords::chances, keywords::sound, keywords::utterance;
    weft::Frozen<1, chances> frozen;
    if (!frozen.load(keywords::checkpoint).ok()) return 1;
    if (!keywords::are_expected(frozen(sound = utterance).data())) return 2;

    static weft::StaticModel<1, chances> in_place;
    std::array<float, keywords::words> found{};
    if (!in_place.load(keywords::prepared).ok()) return 3;
    if (!in_place(sound = utterance, weft::into(chances, found)).ok()) return 4;
    if (!keywords::are_expected(found)) return 5;
}
