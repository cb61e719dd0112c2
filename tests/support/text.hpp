#pragma once

#include <sstream>
#include <string>

/// What streaming a value prints.
std::string text_of(const auto& value) {
    std::ostringstream out;
    out << value;
    return out.str();
}
