#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/graph/queue_ops.hpp>
#include <weft/runtime/queues/element_pool.hpp>
#include <weft/runtime/queues/value.hpp>

namespace weft::detail {

/// Where the components of a queue's elements lie, and how batches go in and out of them. With
/// static sizes an element's bytes are its components. Otherwise they are a `Value` for each.
class ElementFormat {
public:
    explicit ElementFormat(const QueueSpec& spec) : name_(spec.name) {
        for (const ValueInfo* info : spec.components) {
            Part part{.info = info, .offset = bytes_};
            for (int axis = 0; axis < info->dims->rank; ++axis)
                part.sizes[static_cast<std::size_t>(axis)] = (*info->dims)[axis].size();
            parts_.push_back(part);
            bytes_ += round_up(info->static_bytes, part_alignment);
            is_static_ = is_static_ && info->dims->dynamic_count() == 0;
        }
        if (!is_static_) bytes_ = std::ssize(parts_) * Index{sizeof(Value)};
        is_small_ = is_static_ && bytes_ <= Index{sizeof(ElementHandle)};
    }

    [[nodiscard]] Index element_bytes() const noexcept { return bytes_; }
    [[nodiscard]] std::size_t component_count() const noexcept { return parts_.size(); }
    [[nodiscard]] bool is_static() const noexcept { return is_static_; }

    /// Whether an element lies in its `QueueItem`.
    [[nodiscard]] bool is_small() const noexcept { return is_small_; }

    [[nodiscard]] Value component(QueueItem& item, std::size_t index) const noexcept {
        std::byte* const bytes = is_small_ ? item.value.bytes : item.value.pooled->bytes();
        if (is_static_) return {bytes + parts_[index].offset, parts_[index].sizes};
        return reinterpret_cast<const Value*>(bytes)[index];
    }

    /// How many elements the operands of an enqueue make. Throws if their sizes do not fit.
    [[nodiscard]] Index count(std::span<const Value> operands, Batching how) const {
        const Index rows = how == Batching::single ? 1 : operands[0].sizes[0];
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            if (how != Batching::single && operands[index].sizes[0] != rows) {
                refuse("enqueue_many has " + std::to_string(rows) + " rows of one component, and " +
                       std::to_string(operands[index].sizes[0]) + " of another");
            }
            check_sizes(operands, how, index);
        }
        return rows;
    }

    /// Makes an element ready for the values of an enqueue's operands. May allocate.
    void shape(QueueItem& item, std::span<const Value> operands, Batching how) const {
        if (is_static_) return;
        QueueElement& element = *item.value.pooled;
        auto* const values = reinterpret_cast<Value*>(element.bytes());
        const auto bytes_for = [&](std::size_t index) {
            return round_up(values[index].byte_count(parts_[index].info->element_bytes),
                            part_alignment);
        };
        Index total = 0;
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            std::construct_at(values + index, Value{nullptr, element_sizes(operands[index], how)});
            total += bytes_for(index);
        }
        element.heap.reserve(total);
        std::byte* next = element.heap.data();
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            values[index].data = next;
            next += bytes_for(index);
        }
    }

    /// Copies each row of `batch` into its element.
    void scatter(const Value& batch, std::size_t index, std::span<QueueItem> items) const {
        const Index bytes =
            Value{nullptr, batch.row_sizes()}.byte_count(parts_[index].info->element_bytes);
        const std::byte* row = batch.bytes();
        for (QueueItem& item : items) {
            std::copy_n(row, bytes, component(item, index).bytes());
            row += bytes;
        }
    }

    /// The sizes of a batch: along each axis, that of its longest element.
    [[nodiscard]] Value::Sizes batch_sizes(std::size_t index,
                                           std::span<QueueItem> items) const noexcept {
        Value::Sizes longest = parts_[index].sizes;
        for (QueueItem& item : is_static_ ? items.first(0) : items) {
            const Value::Sizes sizes = component(item, index).sizes;
            for (std::size_t axis = 0; axis < longest.size(); ++axis)
                longest[axis] = std::max(longest[axis], sizes[axis]);
        }
        return {std::ssize(items), longest[0], longest[1], longest[2], longest[3], longest[4]};
    }

    /// Copies each element into its row of `batch`, padded with zeros.
    void gather(std::span<QueueItem> items, std::size_t index, const Value& batch) const {
        const Index unit = parts_[index].info->element_bytes;
        Value row{batch.data, batch.row_sizes()};
        const Index row_bytes = row.byte_count(unit);
        for (QueueItem& item : items) {
            const Value from = component(item, index);
            if (from.sizes == row.sizes) {
                std::copy_n(from.bytes(), row_bytes, row.bytes());
            } else {
                std::fill_n(row.bytes(), row_bytes, std::byte{0});
                if (from.byte_count(unit) > 0) copy_corner(from, row, unit);
            }
            row.data = row.bytes() + row_bytes;
        }
    }

private:
    static constexpr Index part_alignment = 8;

    struct Part {
        const ValueInfo* info = nullptr;
        Index offset = 0;
        Value::Sizes sizes = Value{}.sizes;  ///< Zero where they are known only at run time.
    };

    static Value::Sizes element_sizes(const Value& operand, Batching how) noexcept {
        return how == Batching::single ? operand.sizes : operand.row_sizes();
    }

    /// Copies `from`, which is not empty, to the start of each axis of `to`.
    static void copy_corner(const Value& from, const Value& to, Index unit) {
        Value from_row{from.data, from.row_sizes()};
        Value to_row{to.data, to.row_sizes()};
        const Index from_bytes = from_row.byte_count(unit);
        const Index to_bytes = to_row.byte_count(unit);
        if (from_bytes == to_bytes) {
            std::copy_n(from.bytes(), from.sizes[0] * from_bytes, to.bytes());
            return;
        }
        for (Index row = 0; row < from.sizes[0]; ++row) {
            from_row.data = from.bytes() + row * from_bytes;
            to_row.data = to.bytes() + row * to_bytes;
            copy_corner(from_row, to_row, unit);
        }
    }

    void check_sizes(std::span<const Value> operands, Batching how, std::size_t index) const {
        const Dims& dims = *parts_[index].info->dims;
        const Value::Sizes given = element_sizes(operands[index], how);
        for (int axis = 0; axis < dims.rank; ++axis) {
            const Index size = given[static_cast<std::size_t>(axis)];
            const Index wanted =
                dims[axis].is_static() ? dims[axis].size() : first_given(operands, how, dims[axis]);
            if (size == wanted) continue;
            const std::string mismatch = "component " + std::to_string(index) + " has shape " +
                                         to_string(dims) + ", but axis " + std::to_string(axis) +
                                         " of its value has size " + std::to_string(size);
            refuse(dims[axis].is_static()
                       ? mismatch
                       : mismatch + ", and another axis of that name " + std::to_string(wanted) +
                             "; tell sizes that may differ apart with weft::dim");
        }
    }

    /// The size of the first axis of that name.
    [[nodiscard]] Index first_given(std::span<const Value> operands, Batching how,
                                    const Dim& named) const noexcept {
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            const Dims& dims = *parts_[index].info->dims;
            for (int axis = 0; axis < dims.rank; ++axis) {
                if (dims[axis] == named)
                    return element_sizes(operands[index], how)[static_cast<std::size_t>(axis)];
            }
        }
        return 0;
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw InvalidArgumentError("weft: queue '" + std::string(name_) + "': " + cause);
    }

    std::string_view name_;
    std::vector<Part> parts_;
    Index bytes_ = 0;
    bool is_static_ = true;
    bool is_small_ = false;
};

}  // namespace weft::detail
