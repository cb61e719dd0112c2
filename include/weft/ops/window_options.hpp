#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <weft/core/index.hpp>

// What convolutions and pools can be told. Options are types, since they decide shapes.

namespace weft {
namespace detail {

/// Those from `valid` on are kinds of padding.
enum class WindowSetting : std::uint8_t {
    nothing,
    stride,
    dilation,
    groups,
    valid,
    same,
    causal,
    padding,
};

template <WindowSetting Setting, Index... Values>
struct WindowOption {};

using NoWindowOption = WindowOption<WindowSetting::nothing>;

template <class A>
inline constexpr bool is_window_option = false;
template <WindowSetting Setting, Index... Values>
inline constexpr bool is_window_option<WindowOption<Setting, Values...>> = true;

struct NotAWindowOption {};

template <class A>
using OptionOrNot = std::conditional_t<is_window_option<A>, A, NotAWindowOption>;

/// How windows move along one axis.
struct WindowAxis {
    Index window = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0;
    Index after = 0;

    /// The inputs from a window's first tap to its last.
    constexpr Index span() const noexcept { return (window - 1) * dilation + 1; }
    constexpr bool is_padded() const noexcept { return before != 0 || after != 0; }
};

/// Some options, read for windows with `rank` axes.
struct WindowOptions {
    int rank = 2;
    WindowAxis axes[2]{};
    Index groups = 1;
    WindowSetting padding = WindowSetting::valid;
    unsigned given = 0;
    bool are_known = true;  ///< Each is an option, and none is repeated.
    bool are_sound = true;  ///< Each has as many numbers as it should, and they are in range.

    constexpr bool has(WindowSetting setting) const noexcept { return (given & bit(setting)) != 0; }

    /// A sequence is an image of one row.
    constexpr WindowAxis down() const noexcept { return rank == 1 ? WindowAxis{} : axes[0]; }
    constexpr WindowAxis across() const noexcept { return axes[rank - 1]; }

    constexpr void read(NotAWindowOption) noexcept { are_known = false; }
    constexpr void read(NoWindowOption) noexcept {}

    template <WindowSetting Setting, Index... Values>
    constexpr void read(WindowOption<Setting, Values...>) noexcept {
        are_known = are_known && !has(Setting);
        given |= bit(Setting);
        if (Setting >= WindowSetting::valid) padding = Setting;
        if (Setting == WindowSetting::stride) spread({&WindowAxis::stride}, 1, {Values...});
        if (Setting == WindowSetting::dilation) spread({&WindowAxis::dilation}, 1, {Values...});
        if (Setting == WindowSetting::padding) {
            spread({&WindowAxis::before, &WindowAxis::after}, 0, {Values...});
        }
        if constexpr (Setting == WindowSetting::groups) {
            groups = (Values * ...);
            are_sound = are_sound && groups > 0;
        }
    }

private:
    static constexpr unsigned bit(WindowSetting setting) noexcept {
        return 1U << static_cast<unsigned>(setting < WindowSetting::valid ? setting
                                                                          : WindowSetting::valid);
    }

    /// Sets some fields of each axis, from one value for all of them or from one for each.
    constexpr void spread(std::initializer_list<Index WindowAxis::*> fields, Index least,
                          std::initializer_list<Index> values) noexcept {
        const bool is_shared = values.size() == 1;
        are_sound = are_sound &&
                    (is_shared || values.size() == fields.size() * static_cast<unsigned>(rank));
        const Index* next = values.begin();
        for (int axis = 0; axis < rank && are_sound; ++axis) {
            for (const auto field : fields) {
                axes[axis].*field = *next;
                are_sound = are_sound && *next >= least;
                if (!is_shared) ++next;
            }
        }
    }
};

}  // namespace detail

/// How far apart windows lie: `stride<2>`, or `stride<down, across>`.
template <detail::Index... Steps>
inline constexpr detail::WindowOption<detail::WindowSetting::stride, Steps...> stride{};

/// How far apart a window's taps lie: `dilation<2>`, or `dilation<down, across>`.
template <detail::Index... Steps>
inline constexpr detail::WindowOption<detail::WindowSetting::dilation, Steps...> dilation{};

/// Cuts the channels into so many groups, each of which is convolved by itself.
template <detail::Index Count>
inline constexpr detail::WindowOption<detail::WindowSetting::groups, Count> groups{};

/// Only windows that lie wholly on the input. This is the default.
inline constexpr detail::WindowOption<detail::WindowSetting::valid> valid_padding{};

/// One output for each stride of the input, rounded up. An odd cell of padding goes at the end.
inline constexpr detail::WindowOption<detail::WindowSetting::same> same_padding{};

/// Pads only the start of a sequence, so that no output depends on a later input.
inline constexpr detail::WindowOption<detail::WindowSetting::causal> causal_padding{};

/// `padding<1>` on every side, `padding<before, after>` for a sequence, or
/// `padding<top, bottom, left, right>` for an image.
template <detail::Index... Cells>
inline constexpr detail::WindowOption<detail::WindowSetting::padding, Cells...> padding{};

}  // namespace weft
