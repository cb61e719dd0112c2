#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include <Eigen/Core>

#include <weft/core/memory.hpp>
#include <weft/mpi/channel.hpp>

namespace weft::detail::mpi {

/// A rank's part in a mean: the sum of `factor * value`, over the sum of `weight`. A rank without
/// weight adds nothing, whatever its values, since those of an empty batch may be NaN.
struct Share {
    double factor = 1;
    double weight = 1;
};

/// One mean over the ranks, which is under way between its start and its first result. Its memory
/// is its own, and stays from call to call.
class Transfer {
public:
    /// Of several values, end to end.
    template <class T>
    void start(const Channel& channel, Share share,
               std::initializer_list<std::span<const T>> values) {
        Index count = 1;
        for (const auto& value : values) count += std::ssize(value);
        T* next = room<T>(sent_, count);
        *next++ = static_cast<T>(share.weight);
        for (const auto& value : values) next = pack(value, share, next);
        T* const sums = room<T>(received_, count);
        const int each = checked_count(count);
        serialized([&] {
            MPI_Iallreduce(sent_.data(), sums, each, datatype<T>(), MPI_SUM, channel.handle(),
                           requests_.data());
        });
    }

    /// The mean of the elements from `offset` on.
    template <class T>
    void finish(Index offset, std::span<T> mean) noexcept {
        wait();
        const T* const sums = reinterpret_cast<const T*>(received_.data());
        divide(sums + 1 + offset, sums[0], mean);
    }

    /// Of a table in which only some rows are not zeros. A negative number stands for no row.
    /// Blocks until every rank has said how many it has.
    template <class T>
    void start_rows(const Channel& channel, Share share, std::span<const std::int64_t> numbers,
                    const T* rows, Index width) {
        own_numbers_.clear();
        own_numbers_.reserve(numbers.size());
        T* next = room<T>(sent_, std::ssize(numbers) * width);
        for (std::size_t i = 0; i < numbers.size() && share.weight != 0; ++i, rows += width) {
            if (numbers[i] < 0) continue;
            own_numbers_.push_back(numbers[i]);
            next = pack(std::span(rows, rows + width), share, next);
        }

        const int total = count_rows(channel, share.weight);
        const auto own = static_cast<int>(own_numbers_.size());
        numbers_.resize(static_cast<std::size_t>(total));
        T* const all_rows = room<T>(received_, total * width);
        const int row_size = checked_count(width);
        serialized([&] {
            MPI_Iallgatherv(own_numbers_.data(), own, MPI_INT64_T, numbers_.data(), counts_.data(),
                            offsets_.data(), MPI_INT64_T, channel.handle(), &requests_.front());

            // MPI keeps a type that is in use.
            MPI_Datatype row = MPI_DATATYPE_NULL;
            MPI_Type_contiguous(row_size, datatype<T>(), &row);
            MPI_Type_commit(&row);
            MPI_Iallgatherv(sent_.data(), own, row, all_rows, counts_.data(), offsets_.data(), row,
                            channel.handle(), &requests_.back());
            MPI_Type_free(&row);
        });
    }

    /// The numbers of the rows that any rank has, in order, and then repeats of the first.
    void finish_numbers(std::span<std::int64_t> numbers) {
        wait();
        distinct_.assign(numbers_.begin(), numbers_.end());
        std::sort(distinct_.begin(), distinct_.end());
        distinct_.erase(std::unique(distinct_.begin(), distinct_.end()), distinct_.end());
        if (distinct_.size() > numbers.size()) {
            throw ResourceExhaustedError(
                str_cat({"weft: the ranks looked up ", std::ssize(distinct_),
                         " different rows of a table, but most_rows is ", std::ssize(numbers)}));
        }
        const auto rest = std::copy(distinct_.begin(), distinct_.end(), numbers.begin());
        std::fill(rest, numbers.end(), distinct_.empty() ? 0 : distinct_.front());
    }

    /// The mean for each of those numbers, and zeros for the repeats. Every rank adds in one order.
    template <class T>
    void finish_rows(std::span<T> means, Index width) const noexcept {
        std::fill(means.begin(), means.end(), T{0});
        const T* row = reinterpret_cast<const T*>(received_.data());
        for (const std::int64_t number : numbers_) {
            const Index place =
                std::lower_bound(distinct_.begin(), distinct_.end(), number) - distinct_.begin();
            Flat<T>(means.data() + place * width, width) += ConstantFlat<T>(row, width);
            row += width;
        }
        divide(means.data(), static_cast<T>(total_weight_),
               means.first(distinct_.size() * static_cast<std::size_t>(width)));
    }

    /// Lets MPI work on it.
    bool is_under_way() noexcept { return !are_done(requests_); }

    void wait() noexcept { wait_for(requests_); }

private:
    template <class T>
    using Flat = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
    template <class T>
    using ConstantFlat = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

    template <class T>
    static T* room(AlignedBuffer& buffer, Index count) {
        buffer.reserve(checked_product(count, sizeof(T)));
        return reinterpret_cast<T*>(buffer.data());
    }

    template <class T>
    static T* pack(std::span<const T> value, Share share, T* to) noexcept {
        const Index count = std::ssize(value);
        if (share.weight == 0) return std::fill_n(to, count, T{0});
        Flat<T>(to, count) = ConstantFlat<T>(value.data(), count) * static_cast<T>(share.factor);
        return to + count;
    }

    /// Without any weight the sums are zeros, and so is the mean.
    template <class T>
    static void divide(const T* sums, T weight, std::span<T> mean) noexcept {
        const Index count = std::ssize(mean);
        Flat<T>(mean.data(), count) = ConstantFlat<T>(sums, count) / (weight == 0 ? T{1} : weight);
    }

    int count_rows(const Channel& channel, double weight) {
        const auto ranks = static_cast<std::size_t>(channel.size());
        const std::array own{static_cast<double>(own_numbers_.size()), weight};
        reports_.resize(own.size() * ranks);
        channel.gather(own.data(), reports_.data(), own.size());

        counts_.resize(ranks);
        offsets_.resize(ranks);
        total_weight_ = 0;
        int total = 0;
        for (std::size_t rank = 0; rank < ranks; ++rank) {
            offsets_[rank] = total;
            total = checked_count(total + static_cast<Index>(reports_[2 * rank]));
            counts_[rank] = total - offsets_[rank];
            total_weight_ += reports_[2 * rank + 1];
        }
        return total;
    }

    std::array<MPI_Request, 2> requests_{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    AlignedBuffer sent_;
    AlignedBuffer received_;

    std::vector<double> reports_;
    std::vector<int> counts_;
    std::vector<int> offsets_;
    std::vector<std::int64_t> own_numbers_;
    std::vector<std::int64_t> numbers_;
    std::vector<std::int64_t> distinct_;
    double total_weight_ = 0;
};

}  // namespace weft::detail::mpi
