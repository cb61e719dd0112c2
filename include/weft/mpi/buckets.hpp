#pragma once

#include <array>
#include <cstddef>

#include <weft/core/index.hpp>

namespace weft::detail::mpi {

/// A value that is to be averaged.
struct Parcel {
    Index elements = 0;
    Index element_bytes = 0;
    bool goes_alone = false;
};

/// Which parcels share a message. Neighbours do, since they are ready at about the same time.
template <std::size_t Count>
struct BucketPlan {
    /// A bucket's parcels are the operands of one step, which has a limit.
    static constexpr std::size_t most_parcels = 64;

    std::array<std::size_t, Count> bucket_of{};
    std::array<Index, Count> offset_of{};        ///< In elements.
    std::array<std::size_t, Count + 1> first{};  ///< Of each bucket, and then `Count`.
    std::size_t count = 0;

    /// A bucket leaves once it has `enough_bytes`.
    constexpr BucketPlan(const std::array<Parcel, Count>& parcels, Index enough_bytes) noexcept {
        Index elements = 0;
        for (std::size_t p = 0; p != Count; ++p) {
            const Parcel& parcel = parcels[p];
            const bool joins = p > 0 && !parcel.goes_alone && !parcels[p - 1].goes_alone &&
                               parcel.element_bytes == parcels[p - 1].element_bytes &&
                               elements * parcel.element_bytes < enough_bytes &&
                               p - first[count - 1] < most_parcels;
            if (!joins) {
                first[count++] = p;
                elements = 0;
            }
            bucket_of[p] = count - 1;
            offset_of[p] = elements;
            elements += parcel.elements;
        }
        first[count] = Count;
    }
};

}  // namespace weft::detail::mpi
