#pragma once

#include <cstddef>
#include <ostream>
#include <string>

namespace weft {

/// A queue at one moment: where to look when a program hangs.
struct QueueStatus {
    std::string name;
    int size = 0;
    std::ptrdiff_t capacity = 0;  ///< `weft::unbounded`, if it is.
    int claimed = 0;              ///< Elements that waiting calls have taken, and may yet return.
    int waiting_dequeues = 0;
    int waiting_enqueues = 0;
    bool is_closed = false;

    /// Such as "queue 'examples' (3 of 10; waiting: 0 dequeues, 2 enqueues)".
    [[nodiscard]] std::string to_string() const {
        using std::to_string;
        return "queue '" + name + "' (" + (is_closed ? "closed; " : "") + to_string(size) + " of " +
               (capacity < 0 ? "unbounded" : to_string(capacity)) +
               (claimed > 0 ? ", " + to_string(claimed) + " claimed" : "") +
               "; waiting: " + to_string(waiting_dequeues) + " dequeues, " +
               to_string(waiting_enqueues) + " enqueues)";
    }

    friend std::ostream& operator<<(std::ostream& out, const QueueStatus& status) {
        return out << status.to_string();
    }
};

}  // namespace weft
