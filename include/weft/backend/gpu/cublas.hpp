#pragma once

#include <bit>

#include <weft/backend/gpu/cuda_api.hpp>

namespace weft::detail::gpu::cuda {

inline Pointer pointer_to(Address address) noexcept {
    return std::bit_cast<Pointer>(address.memory) + static_cast<Pointer>(address.offset);
}

/// A cuBLAS handle, for one thread at a time, on which its context must be current. In its default
/// mode cuBLAS keeps full precision, and repeats its results bit for bit.
class Blas {
public:
    /// What NVIDIA recommends for its largest GPUs. Without it, a graph would allocate.
    static constexpr Index workspace_bytes = Index{32} << 20U;

    Blas(const BlasApi& blas, void* workspace) : blas_(blas), workspace_(workspace) {
        call(blas_.create, &handle_);
    }
    Blas(const Blas&) = delete;
    Blas& operator=(const Blas&) = delete;
    ~Blas() { blas_.destroy(handle_); }

    void enqueue(void* stream, const BlasProduct& product) const {
        // Setting the stream forgets the workspace.
        call(blas_.set_stream, handle_, stream);
        call(blas_.set_workspace, handle_, workspace_, Size{workspace_bytes});
        if (product.is_double) {
            multiply<double>(blas_.dgemm, product);
        } else {
            multiply<float>(blas_.sgemm, product);
        }
    }

private:
    void call(const auto& function, auto... arguments) const {
        const int result = function(arguments...);
        if (result == 0) return;
        const auto message = str_cat({"weft: ", function.symbol, ": ", blas_.error_string(result)});
        if (result == blas_alloc_failed) raise<ResourceExhaustedError>(message);
        raise<DeviceError>(message);
    }

    template <class T>
    void multiply(const auto& gemm, const BlasProduct& product) const {
        const auto& [is_double, m, n, k, batches, a, b, c] = product;
        const auto op = [](const auto& of) { return of.is_transposed ? blas_op_t : blas_op_n; };
        const auto data = [](const auto& of) { return std::bit_cast<T*>(pointer_to(of.address)); };
        const T one = 1;
        const T zero = 0;
        call(gemm, handle_, op(a), op(b), m, n, k, &one, data(a), a.leading_size, a.stride, data(b),
             b.leading_size, b.stride, &zero, data(c), c.leading_size, c.stride, batches);
    }

    BlasApi blas_;
    void* workspace_;
    void* handle_ = nullptr;
};

}  // namespace weft::detail::gpu::cuda
