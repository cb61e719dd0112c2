#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/tensor.hpp>
#include <weft/data/pipeline.hpp>
#include <weft/gpu/session.hpp>

namespace weft {
namespace gpu {

/// A `weft::Tensor` that cannot change, and that may also be on a Session's device. It can be fed
/// to any Session. Copies are cheap, and share the elements. Thread-safe as a container is.
template <class T, Dim... Sizes>
class Tensor {
public:
    using Host = weft::Tensor<T, Sizes...>;

    /// These two are only on the host.
    Tensor() = default;
    explicit Tensor(Host host) : Tensor(std::move(host), nullptr) {}

    // For `prefetch`. Blocks for the copy.
    Tensor(Host host, detail::gpu::PrefetchedBatches* device) {
        auto copies = std::make_shared<Copies>(std::move(host));
        const std::span elements(copies->host.data(), copies->host.size());
        if (device) copies->on_device = device->add(std::as_bytes(elements));
        copies_ = std::move(copies);
    }

    /// The elements. It never waits for the device.
    [[nodiscard]] const Host& host() const {
        static const Host unset;
        return copies_ ? copies_->host : unset;
    }
    operator const Host&() const { return host(); }

private:
    struct Copies {
        explicit Copies(Host&& elements) noexcept : host(std::move(elements)) {}

        Host host;
        detail::gpu::Handle on_device;  ///< It goes first, as it is known by the host's address.
    };

    std::shared_ptr<const Copies> copies_;
};

}  // namespace gpu

namespace detail::gpu {

template <class Component>
Component to_device(Component component, PrefetchedBatches*) {
    return component;
}

template <class T, Dim... Sizes>
weft::gpu::Tensor<T, Sizes...> to_device(Tensor<T, Sizes...> tensor, PrefetchedBatches* device) {
    return {std::move(tensor), device};
}

template <class... Components>
auto uploader(std::shared_ptr<PrefetchedBatches> device,
              std::type_identity<std::tuple<Components...>>) {
    return [device = std::move(device)](Components... components) {
        return std::tuple(gpu::to_device(std::move(components), device.get())...);
    };
}

}  // namespace detail::gpu

namespace gpu {

/// Like `dataset.prefetch(depth)`, but its thread also copies each `weft::Tensor` to the Session's
/// device, while the steps before it run. Those components become `gpu::Tensor`s. It comes last in
/// a pipeline. The result may outlive the Session.
template <class Stage, auto... Roots>
[[nodiscard]] auto prefetch(const data::Dataset<Stage>& dataset, const Session<Roots...>& session,
                            int depth = 2) {
    const auto* context = detail::gpu::Context::of(detail::SessionAccess::resources(session));
    using Values = detail::pipeline::ValuesOf<typename Stage::Item>;
    return dataset
        .map(detail::gpu::uploader(context ? context->prefetched() : nullptr,
                                   std::type_identity<Values>{}))
        .prefetch(depth);
}

}  // namespace gpu
}  // namespace weft
