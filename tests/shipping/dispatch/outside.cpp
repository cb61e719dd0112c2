#include "common.hpp"

int main() {
    report();
    print_bits("outside");
    try {
        refuse();
    } catch (const Refusal&) {
        std::puts("caught");
    }
}
