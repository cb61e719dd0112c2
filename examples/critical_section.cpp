// A critical section makes several calls one exclusive action, and an error frees it.

#include <iostream>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto section = weft::critical_section<"section">();
constexpr auto total = weft::variable<"total", int>(0_w);
constexpr auto divisor = weft::placeholder<"divisor", int>();
constexpr auto divide = section.execute(total.assign(total / divisor));

int main() {
    weft::Session<divide> session;
    // Between this read and this write, another thread's addition would be lost.
    const auto add_one =
        session[section].wrap([&] { session[total].assign(session[total].read() + 1); });

    weft::Coordinator coord;
    for (int thread = 0; thread < 2; ++thread) {
        coord.spawn([&] {
            for (int i = 0; i < 10'000; ++i) add_one();
        });
    }
    coord.join();
    std::cout << session[total].read() << '\n';

    for (const int number : {0, 2}) {
        try {
            std::cout << session.run(divide, divisor = number) << '\n';
        } catch (const weft::InvalidArgumentError& error) {
            std::cout << error.what() << '\n';
        }
    }
}
