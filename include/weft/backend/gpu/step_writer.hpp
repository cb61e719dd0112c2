#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/backend/gpu/kernel_writer.hpp>
#include <weft/backend/gpu/step_ir.hpp>

// From a step's kernel IR to the commands that run it. A fused loop is written here. Any other op
// has a generator in kernels/, which puts `store` where it has each element of its result.

namespace weft::detail::gpu {

/// Buffers start on this boundary, at which a GPU's loads coalesce.
inline constexpr Index device_alignment = 256;

/// One call's sizes and its places on the device.
struct DeviceFrame {
    Device& device;
    const Index* sizes = nullptr;
    std::span<const Address> addresses;
    Address scratch;

    /// An `int` that is 0, or 1 more than the step that has failed. Later steps then do nothing.
    Address failure;
};

class StepWriter {
public:
    /// `heeds_failure` is set if this step, or one before it in its launch, can fail.
    StepWriter(const StepIr& step, int position, bool heeds_failure, const DeviceFrame& frame,
               std::vector<Command>& commands)
        : step_(step),
          position_(position),
          heeds_failure_(heeds_failure),
          frame_(frame),
          commands_(commands) {}

    /// Adds the step's commands, and returns how many bytes of scratch they need.
    Index write() {
        if (step_.generate != nullptr) {
            step_.generate(*this);
        } else if (!step_.loop.empty()) {
            KernelWriter k = kernel();
            for_each(k, result().count(), loop(k));
        }
        return scratch_bytes_;
    }

    [[nodiscard]] Array result() const noexcept { return array(step_.result); }
    [[nodiscard]] Array operand(int position) const noexcept {
        return array(step_.operands[static_cast<std::size_t>(position)]);
    }
    [[nodiscard]] int operand_count() const noexcept {
        return static_cast<int>(step_.operands.size());
    }
    [[nodiscard]] Device& device() const noexcept { return frame_.device; }

    /// Memory for the length of this step.
    [[nodiscard]] Span scratch(const ElementType& type, Index elements) noexcept {
        const Address address = frame_.scratch + scratch_bytes_;
        scratch_bytes_ += round_up(elements * type.bytes, device_alignment);
        return {address, &type, elements};
    }

    /// Starts a kernel. `T` is the type of the result's elements, and `U` the one in which they
    /// wrap. It must do nothing unless `is_live`, but may not return before a barrier: PoCL
    /// miscompiles that.
    [[nodiscard]] KernelWriter kernel() const {
        KernelWriter k;
        std::string is_live = "true";
        if (heeds_failure_) {
            k.output("failure", {frame_.failure, &element_type("int"), 1});
            is_live = "*failure == 0";
        }
        int number = 0;
        for (const auto& [value, wanted] : step_.conditions) {
            const std::string name = str_cat({"condition", number++});
            k.input(name, array(value));
            is_live += str_cat({wanted ? " && *" : " && !*", name});
        }
        k.declare({"const bool is_live = ", is_live, ";"});
        k.declare({typedefs(*result().type)});
        return k;
    }

    /// Statements that take `value` as element `i` of the op's result: its epilogue, or a store.
    [[nodiscard]] std::string store(KernelWriter& k) const {
        if (!step_.loop.empty()) return loop(k);
        k.output("out", result());
        return "\n    out[i] = value;";
    }

    void add(Command command) { commands_.push_back(std::move(command)); }

    void launch(KernelWriter& k, Index groups, std::string_view body) {
        if (groups > 0) add(std::move(k).finish(groups, body));
    }

    /// Runs `body` on a thread for each `i` below `count`. That is an argument even if it is
    /// static, so that arrays of all sizes share a kernel.
    void for_each(KernelWriter& k, Size count, std::string_view body) {
        k.declare({"const Int i = GROUP * ", group_size, " + THREAD;"});
        k.declare({"if (i >= ", k.text_of(run_time(count.value)), " || !is_live) return;"});
        launch(k, divide_up(count.value, group_size), body);
    }

    /// Gives each element `i` of the result the `value` that `body` declares.
    void for_each_result(KernelWriter& k, std::string_view body) {
        for_each(k, result().count(), str_cat({body, store(k)}));
    }

    /// Fails the call if `test` holds for any `i` below `count`. The CPU then finds out why.
    void fail_if(KernelWriter& k, std::string_view test, Size count = {}) {
        const std::string number = k.text_of(run_time(position_ + 1));
        for_each(k, count, str_cat({"    if (", test, ") *failure = (int)", number, ";"}));
    }

    /// For a step that its sizes doom.
    void fail() {
        KernelWriter k = kernel();
        fail_if(k, "1");
    }

private:
    static std::string typedefs(const ElementType& type) {
        return str_cat({"typedef ", type.name, " T; typedef ", type.wrapping, " U;"});
    }

    [[nodiscard]] Address address(int position) const noexcept {
        return position == none ? Address{} : frame_.addresses[static_cast<std::size_t>(position)];
    }

    [[nodiscard]] Array array(const Value& value) const noexcept {
        const ValueInfo& info = *value.node->value;
        Array whole{{address(value.address), &element_type(info.element)}, info.dims};
        for (int axis = 0; axis < whole.rank(); ++axis)
            whole.extents[static_cast<std::size_t>(axis)] = value.extent(axis, frame_.sizes);
        whole.elements = whole.count().value;
        whole.is_transposed = value.is_transposed;
        return whole;
    }

    /// The type in which an op of the loop is computed.
    [[nodiscard]] const ElementType& type_of(int op) const noexcept {
        const ElementType& own =
            element_type(step_.loop[static_cast<std::size_t>(op)].node->value->element);
        return own.is_half() ? element_type("float") : own;
    }

    /// The fused loop for element `i`. Op `n` of the IR gives `vn`.
    [[nodiscard]] std::string loop(KernelWriter& k) const {
        const Array shape = result();
        std::string text;
        int number = 0;
        for (const LoopOp& op : step_.loop) {
            const ElementType& type = type_of(number);
            const std::string name = str_cat({"v", number});
            const std::string port = str_cat({"port", number++});
            const ElementType& own = element_type(op.node->value->element);
            const Span span{address(op.address), &own, shape.elements};
            const auto define = [&](const std::string& as) {
                text += str_cat({"\n    const ", type.name, " ", name, " = ", as, ";"});
            };
            switch (op.kind) {
                case IrOp::Kind::load:
                    k.input(port, span);
                    define(own.loaded(
                        str_cat({port, "[", k.broadcast_index("i", shape, shape.rank(), op.varying),
                                 "]"})));
                    break;
                case IrOp::Kind::splat:
                    define(type.literal(op.bits));
                    break;
                case IrOp::Kind::sums:
                    define("value");
                    break;
                case IrOp::Kind::apply:
                    text += application(op, type, name);
                    if (own.is_half())
                        text += str_cat({" ", name, " = ", own.loaded(own.stored(name)), ";"});
                    break;
                case IrOp::Kind::store:
                    k.output(port, span);
                    text += str_cat({"\n    ", port,
                                     "[i] = ", own.stored(str_cat({"v", op.arguments[0]})), ";"});
                    break;
            }
        }
        return text;
    }

    /// A block in which a formula finds the names that it expects.
    [[nodiscard]] std::string application(const LoopOp& op, const ElementType& type,
                                          const std::string& name) const {
        std::string text = str_cat({"\n    ", type.name, " ", name, "; { ", typedefs(type)});
        std::string_view letter;
        for (int i = 0; i < op.argument_count; ++i) {
            letter = std::string_view("abcd").substr(static_cast<std::size_t>(i), 1);
            text += str_cat({" const ", type_of(op.arguments[i]).name, " ", letter, " = v",
                             op.arguments[i], ";"});
        }
        std::string formula(type_of(op.arguments[0]).is_real() ? op.formula.for_reals
                                                               : op.formula.for_integers);
        if (op.node->control == Control::conditional)
            formula = str_cat({letter, " ? (T)(", formula, ") : a"});
        return str_cat({text, " ", name, " = (T)(", formula, "); }"});
    }

    const StepIr& step_;
    int position_;
    bool heeds_failure_;
    const DeviceFrame& frame_;
    std::vector<Command>& commands_;
    Index scratch_bytes_ = 0;
};

}  // namespace weft::detail::gpu
