#include "common.hpp"

namespace {

struct Witness {
    Witness() { std::printf("constructed %d\n", vector_bits()); }
    ~Witness() { std::printf("destroyed %d\n", vector_bits()); }
};

const Witness witness;

}  // namespace

[[gnu::visibility("hidden")]] void unexported() { print_bits("inside"); }

void report() { unexported(); }

void refuse() { throw Refusal{}; }

#if defined(TAKES_EIGEN)
namespace Eigen {
struct Matrix;
}
void take(const Eigen::Matrix& /*matrix*/) {}
#endif
