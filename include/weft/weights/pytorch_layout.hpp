#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/weights/flattened_images.hpp>
#include <weft/weights/pytorch_source.hpp>

namespace weft::detail::weights {

/// Turns the entries of a PyTorch `state_dict` into weft's layouts.
template <class = OnDemand>
class PyTorchLayouts {
public:
    /// Transfers point into `contents` and `storage`.
    PyTorchLayouts(const safetensors::Contents& contents, const Outline& graph,
                   std::forward_list<std::string>& storage)
        : contents_(contents), images_(graph), storage_(storage) {}

    std::variant<Transfer, Mismatch> convert(const SavedVariable& variable,
                                             const PyTorchSource& source) {
        for (const std::string* name : {&source.entry, &source.second_entry}) {
            if (name->empty()) continue;
            const auto found = contents_.entries.find(*name);
            if (found == contents_.entries.end()) return Mismatch::missing(variable, *name);
            const Entry& entry = found->second;
            if (const std::string remark = objection(variable, source, entry); !remark.empty())
                return Mismatch::mismatched(variable, *name, entry, remark);
        }

        const Entry& entry = contents_.entries.find(source.entry)->second;
        Transfer transfer{variable.position, entry,
                          safetensors::find_conversion(entry.dtype, variable.dtype)};
        if (source.layout == Layout::gates || source.layout == Layout::gate_bias) {
            gather_gates(variable, source, transfer);
        } else {
            const std::size_t bytes = entry.data.size() / source.blocks;
            transfer.entry.data = entry.data.subspan(source.block * bytes, bytes);
            transfer.entry.shape[0] /= source.blocks;
        }
        if (source.layout != Layout::gate_bias) choose_axes(variable, source, transfer);
        return transfer;
    }

private:
    using Entry = safetensors::Entry;
    using Sizes = safetensors::Sizes;
    using Layout = PyTorchSource::Layout;

    static constexpr std::uint64_t gru_gates = 3;

    /// A program may give a variable of its own the name of a layer's.
    static bool suits_layout(const SavedVariable& variable, Layout layout) noexcept {
        const Dims& dims = *variable.dims;
        if (!variable.dtype.starts_with('F') && variable.dtype != "BF16") return false;
        const bool is_gated = layout == Layout::gates || layout == Layout::gate_bias;
        if (is_gated && variable.dtype.ends_with("16")) return false;
        if (layout == Layout::gate_bias) return dims.rank == 1 || (dims.rank == 2 && dims[0] == 2);
        if (layout == Layout::gates) return dims.rank == 2;
        return dims.rank >= (layout == Layout::kernel ? 2 : 1);
    }

    /// Empty if the entry fits.
    [[nodiscard]] std::string objection(const SavedVariable& variable, const PyTorchSource& source,
                                        const Entry& entry) const {
        if (!suits_layout(variable, source.layout)) return ", and no layer has such a variable";
        if (safetensors::find_conversion(entry.dtype, variable.dtype) == nullptr)
            return ", and converting it could change a value";
        if (source.layout == Layout::gate_bias && source.blocks == gru_gates &&
            variable.dims->rank == 1)
            return "; PyTorch's GRU is weft's without reset_before";
        if (const Sizes shape = expected_shape(variable, source, entry); entry.shape != shape)
            return " and not " + safetensors::shape_text(shape);
        const auto [first, last] = images_.of(variable.id);
        if (first != images_.joined && last != images_.joined) return {};
        return ", and runs along a flattened image that is joined with other values; flatten it "
               "in PyTorch's order, with weft::transpose to move the channels to the front";
    }

    static Sizes expected_shape(const SavedVariable& variable, const PyTorchSource& source,
                                const Entry& entry) {
        Sizes shape = variable.shape();
        if (source.layout == Layout::gate_bias) return {shape.back()};
        if (source.layout == Layout::gates) return {shape.rbegin(), shape.rend()};

        // An attention's heads have an axis of their own here, and none there.
        const std::string_view part = leaf_of(parent_of(variable.name));
        const std::size_t rank = source.layout == Layout::kernel ? 2 : 1;
        if (PyTorchNames<>::is_projection(part) && entry.shape.size() == rank &&
            shape.size() == rank + 1) {
            const auto heads = shape.end() - (part == "attention_output" ? std::ssize(shape) : 2);
            heads[0] *= heads[1];
            shape.erase(heads + 1);
        }
        if (source.layout == Layout::kernel) {
            std::rotate(shape.begin(), shape.end() - 2, shape.end());
            std::swap(shape[0], shape[1]);
            // A depthwise kernel is a grouped one with a single input in each group.
            if (shape.size() > 2 && entry.shape.size() > 2 && entry.shape[1] == 1)
                shape[0] *= std::exchange(shape[1], 1);
        }
        shape[0] *= source.blocks;
        return shape;
    }

    /// Splits each axis that runs along a flattened image into its channels and its cells.
    void choose_axes(const SavedVariable& variable, const PyTorchSource& source,
                     Transfer& transfer) const {
        Sizes& shape = transfer.entry.shape;
        const auto [first, last] = images_.of(variable.id);
        const auto split = [](std::uint64_t size, Index channels) {
            const auto count = static_cast<std::uint64_t>(channels);
            return count > 0 && size % count == 0 ? Sizes{count, size / count} : Sizes{size, 1};
        };

        if (source.layout == Layout::as_is) {
            if (last == 0 || shape.size() > 2) return;
            const Sizes cells = split(shape.back(), last);
            shape = {shape.size() == 2 ? shape[0] : 1, cells[0], cells[1]};
            transfer.axes = {0, 2, 1};
        } else if (shape.size() == 2) {
            const Sizes outputs = split(shape[0], last);
            const Sizes inputs = split(shape[1], first);
            shape = {outputs[0], outputs[1], inputs[0], inputs[1]};
            transfer.axes = {3, 2, 1, 0};
        } else {
            for (int axis = 2; axis < std::ssize(shape); ++axis) transfer.axes.push_back(axis);
            transfer.axes.insert(transfer.axes.end(), {1, 0});
        }
    }

    /// A GRU's gates are r, z, n there and z, r, n here.
    [[nodiscard]] std::vector<double> read_gates(const std::string& name,
                                                 std::uint64_t gates) const {
        const Entry& entry = contents_.entries.find(name)->second;
        std::vector<double> values(entry.data.size() / safetensors::element_bytes(entry.dtype));
        safetensors::load(entry, *safetensors::find_conversion(entry.dtype, "F64"), {},
                          values.data());
        if (gates == gru_gates) {
            const auto second = values.begin() + std::ssize(values) / 3;
            std::swap_ranges(values.begin(), second, second);
        }
        return values;
    }

    /// A variable with a row for each of the two biases keeps them apart. Otherwise they add up.
    void gather_gates(const SavedVariable& variable, const PyTorchSource& source,
                      Transfer& transfer) {
        std::vector<double> values = read_gates(source.entry, source.blocks);
        if (source.layout == Layout::gate_bias) {
            const std::vector<double> second = read_gates(source.second_entry, source.blocks);
            if (variable.shape() == Sizes{2, second.size()}) {
                values.insert(values.end(), second.begin(), second.end());
            } else {
                for (std::size_t i = 0; i < values.size(); ++i) values[i] += second[i];
            }
        }

        std::string& bytes = storage_.emplace_front();
        for (const double value : values) {
            variable.dtype == "F64" ? files::append_little_endian(bytes, value)
                                    : files::append_little_endian(bytes, static_cast<float>(value));
        }
        transfer.entry.data = files::bytes_of(bytes);
        transfer.conversion = safetensors::find_conversion(variable.dtype, variable.dtype);
    }

    const safetensors::Contents& contents_;
    FlattenedImages<> images_;
    std::forward_list<std::string>& storage_;
};

}  // namespace weft::detail::weights
