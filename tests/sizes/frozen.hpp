#pragma once

#include <cstddef>
#include <vector>

#include "sizes/support.hpp"

namespace sizes_test {

TEST_CASE("a frozen model takes its variables' sizes from a Session or a checkpoint") {
    tested::Session<Named::logits> session{{.seed = 7, .sizes = as_static}};
    const std::vector<float> xs = numbers(10);
    const auto expected = session.run(Named::logits, Named::x = xs);

    auto frozen = weft::freeze<8>(session, Named::logits, weft::limit<"width", 32>);
    check_alike(frozen(Named::x = xs), expected);

    decltype(frozen) loaded;
    REQUIRE(loaded.load(weft::save_to_memory(session)).ok());
    check_alike(loaded(Named::x = xs), expected);
    loaded(Named::x = numbers(12));
    CHECK(loaded.status().code == weft::Status::Code::wrong_size);

    const tested::Session<Named::logits> wider{
        {.sizes = {{"features", 5}, {"width", 33}, {"classes", 3}}}};
    const char* const excess = "the size 'width' is 33, but the model was frozen for at most 32";
    CHECK_THAT(loaded.load(weft::save_to_memory(wider)).message(), ContainsSubstring(excess));
    CHECK_THROWS_MATCHES(weft::freeze<8>(wider, Named::logits, weft::limit<"width", 32>),
                         weft::InvalidArgumentError, MessageContains(excess));
    CHECK_THAT(loaded.load(weft::save_to_memory(tested::Session<>{})).message(),
               ContainsSubstring("gives the size 'features'"));
}

TEST_CASE("a frozen model's state starts afresh when an update changes its sizes") {
    static constexpr auto total = weft::variable<"total", float, width>(1_w);
    static constexpr auto count = total.assign_add(1_w);
    const auto of_width = [](std::size_t size) {
        return weft::freeze<4>(tested::Session<count>{{.sizes = {{"width", size}}}}, count);
    };
    auto model = of_width(2);
    reference::check_elements(model(), {2, 2});
    model.set_reset_point();
    REQUIRE(model.update(of_width(2)));
    reference::check_elements(model(), {3, 3});
    REQUIRE(model.update(of_width(3)));
    reference::check_elements(model(), {2, 2, 2});
}

}  // namespace sizes_test
