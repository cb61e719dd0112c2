// The parts of kernels on `float` that depend on no shape and no epilogue.

namespace weft::detail {

WEFT_EXTERN template void kernels::transpose(const float*, Index, float*, Index, Index,
                                             Index) noexcept;
WEFT_EXTERN template void kernels::fill_uniform(float*, Index, kernels::Draw,
                                                kernels::Part) noexcept;
WEFT_EXTERN template void kernels::fill_normal(float*, Index, kernels::Draw) noexcept;
WEFT_EXTERN template void kernels::fill_truncated_normal(float*, Index, kernels::Draw) noexcept;

WEFT_EXTERN template void kernels::gemm::multiply_blocked(
    const kernels::gemm::Operands<float>&, kernels::gemm::TileKernels<float>, float*,
    kernels::gemm::ScratchLayout, kernels::gemm::Sink<float>,
    const kernels::gemm::PipelinedEpilogue<float>&, kernels::Part) noexcept;
WEFT_EXTERN template bool kernels::gemm::try_multiply_sparse(const kernels::gemm::Operands<float>&,
                                                             float*, kernels::gemm::Sink<float>,
                                                             kernels::Part) noexcept;
WEFT_EXTERN template void kernels::gemm::multiply_by_dots(const kernels::gemm::Operands<float>&,
                                                          Index, float*, kernels::gemm::Sink<float>,
                                                          kernels::Part) noexcept;
WEFT_EXTERN template void
kernels::gemm::multiply_tile<float, kernels::gemm::tile_vectors, Fixed<kernels::lanes_of<float>>>(
    const kernels::gemm::TileJob<float>&) noexcept;
WEFT_EXTERN template kernels::gemm::TileKernels<float> kernels::gemm::kernels_for(Index) noexcept;

}  // namespace weft::detail
