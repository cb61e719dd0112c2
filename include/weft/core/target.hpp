#pragma once

// Files of one program may be compiled for different vector units, and the linker keeps only one
// copy of each name. Tiles, scratch and packed weights differ between units, so all code that
// depends on them carries its unit in its name. A `Session`, a `Tensor` and a node do not, and so
// pass between such files.
//
// Kernels are in the inline namespace `WEFT_TARGET`. <weft/frozen.hpp> includes them all, and then
// undefines that macro.

#include <cstddef>
#include <string_view>

#include <weft/core/hash.hpp>

#if defined(__AVX512BW__) && defined(__AVX512VL__) && defined(__AVX512VNNI__)
#define WEFT_TARGET for_avx512_vnni
#elif defined(__AVX512BW__) && defined(__AVX512VL__)
#define WEFT_TARGET for_avx512
#elif defined(__AVXVNNI__) && defined(__FMA__) && !defined(__AVX512F__)
#define WEFT_TARGET for_avx_vnni_fma
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
#define WEFT_TARGET for_avx_vnni
#elif (defined(__AVX2__) && defined(__FMA__)) || defined(__AVX512F__)
#define WEFT_TARGET for_avx2_fma
#elif defined(__AVX2__)
#define WEFT_TARGET for_avx2
#elif defined(__FMA__)
#define WEFT_TARGET for_avx_fma
#elif defined(__AVX__)
#define WEFT_TARGET for_avx
#elif defined(__ARM_FEATURE_DOTPROD)
#define WEFT_TARGET for_dot_product
#else
#define WEFT_TARGET for_base
#endif
#define WEFT_QUOTE(name) #name
#define WEFT_TEXT(name) WEFT_QUOTE(name)
#define WEFT_TAGGED [[gnu::abi_tag(WEFT_TEXT(WEFT_TARGET))]]

namespace weft {
namespace detail {

inline namespace WEFT_TARGET {

/// `class = Target` among a template's parameters gives each unit its own instantiation.
struct Target;

inline constexpr std::string_view target_name = WEFT_TEXT(WEFT_TARGET);

}  // namespace WEFT_TARGET

// Every plan is instantiated on `Ids`, and every op's kernel on `View`s.
template <Hash... Id>
struct WEFT_TAGGED Ids;
template <class T, class S>
struct WEFT_TAGGED View;

}  // namespace detail

template <std::size_t Rows, auto... Fetches>
class WEFT_TAGGED Frozen;
template <std::size_t Rows, auto... Fetches>
class WEFT_TAGGED StaticModel;

}  // namespace weft

#undef WEFT_TAGGED
#undef WEFT_TEXT
#undef WEFT_QUOTE
