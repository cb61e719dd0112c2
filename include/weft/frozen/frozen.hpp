#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <weft/core/status.hpp>
#include <weft/core/target.hpp>
#include <weft/frozen/call.hpp>
#include <weft/frozen/load.hpp>
#include <weft/frozen/mailbox.hpp>
#include <weft/frozen/model.hpp>
#include <weft/frozen/results.hpp>
#include <weft/frozen/weights.hpp>

namespace weft {
namespace detail::frozen {

struct Access;

struct ResetPoint {
    explicit ResetPoint(Index bytes) : state(bytes) {}

    Block state;
    std::uint64_t draws = 0;
    Hash form = 0;
};

/// The result's type says whether a limit is sound.
template <Name Size, bool IsKnown, bool IsUnambiguous>
constexpr auto check_limit() noexcept {
    static_assert(detail::holds<IsKnown, Size>,
                  "weft: no input or variable has the size that this limit names");
    static_assert(detail::holds<(!IsKnown || IsUnambiguous), Size>,
                  "weft: this size is given two limits");
    return std::bool_constant<(IsKnown && IsUnambiguous)>{};
}

template <std::size_t Rows, class Fetches, class Own, class Formats>
struct SortedSpecification;

/// The model of some fetches, or one without any if they have a mistake.
template <std::size_t Rows, class... Fetches, Name... Label, std::size_t... Most, class... Format>
struct SortedSpecification<Rows, List<Fetches...>, List<Limit<Label, Most>...>,
                           List<WeightsAs<Format>...>> {
    using TheLimits = Limits<Rows, Limit<Label, Most>...>;
    static_assert(detail::holds<TheLimits::are_positive>,
                  "weft: a frozen model takes at least one row, and no limit is 0");

    static_assert(detail::holds<(sizeof...(Format) <= 1)>,
                  "weft: a frozen model takes one weights_as");
    static constexpr bool has_sound_format =
        ((check_weight_format<Format>(), WeightFormat<Format>) && ...);

    using Sorted = Arguments<Fetches...>;
    static constexpr bool can_plan =
        decltype(check_fetches<Sorted>())::value && TheLimits::are_positive && has_sound_format;
    using Roots = std::conditional_t<can_plan, typename Sorted::Roots, Ids<>>;
    using TheModel = Model<Roots, TheLimits, TypeAt<0, Format..., void>>;
    static constexpr bool is_sound =
        can_plan && decltype(TheModel::check())::value &&
        all_of({decltype(check_limit<Label, !can_plan || TheModel::has_size(Label.view()),
                                     TheLimits::of(Label.view()) == Index{Most}>())::value...});

    using AsRun =
        std::conditional_t<is_sound, typename detail::Call<Fetches...>::Result, std::tuple<>>;
    using Result = std::conditional_t<TheModel::Nodes::is_pinned,
                                      typename PinnedResult<TheLimits, AsRun>::Type, AsRun>;
};

/// Sorts the arguments of `Frozen` into fetches, limits and the format.
template <std::size_t Rows, class... Given>
using Specification = SortedSpecification<
    Rows,
    typename Joined<
        std::conditional_t<is_limit<Given> || is_weights_as<Given>, List<>, List<Given>>...>::Type,
    typename Joined<std::conditional_t<is_limit<Given>, List<Given>, List<>>...>::Type,
    typename Joined<std::conditional_t<is_weights_as<Given>, List<Given>, List<>>...>::Type>;

}  // namespace detail::frozen

/// Some fetches with their own weights and memory, for code that must not wait: an audio callback,
/// a control loop. No named size of a call may exceed `Rows`, or its own `weft::limit`, which
/// stands among the fetches.
///
/// The variables that the fetches write are its state, which carries on from call to call. One
/// thread at a time uses a model, but for `update`. Constructing and copying one allocates, and a
/// copy is independent.
template <std::size_t Rows, auto... Fetches>
class Frozen {
    using Specification =
        detail::frozen::Specification<Rows, std::remove_cv_t<decltype(Fetches)>...>;
    using Model = typename Specification::TheModel;
    using Weights = detail::frozen::Weights;
    using Frame = detail::Frame<typename Model::Plan>;

public:
    /// What `Session::run` gives for the fetches. A size whose limit is 1 is static.
    using Result = typename Specification::Result;

    static constexpr std::size_t rows = Rows;

    /// A model without weights, whose calls fail until it has some; unless it needs none.
    Frozen() : Frozen(initial_weights()) {}

    /// Copies the weights, the state and the reset point, but not the last result.
    Frozen(const Frozen& other)
        : weights_(other.weights_ ? std::make_unique<Weights>(*other.weights_) : nullptr),
          mailbox_(other.mailbox_),
          reset_point_(other.can_run() ? other.reset_point_ : std::nullopt),
          draws_(other.draws_),
          target_(other.target_ == own_target ? own_target : mixed_targets) {
        if (other.can_run()) {
            std::copy_n(other.memory_.data(), state_bytes, memory_.data());
        } else {
            restart();
        }
    }

    Frozen& operator=(const Frozen& other) {
        if (this != &other) *this = Frozen(other);
        return *this;
    }

    /// These leave `other` without weights, until it is loaded or assigned to.
    Frozen(Frozen&& other) noexcept = default;
    Frozen& operator=(Frozen&& other) noexcept = default;
    ~Frozen() = default;

    /// `f(x = input)` gives the result, which lasts until the next call. If the call fails, its
    /// reals are NaN and its integers the lowest of their type, the state is as it was, and
    /// `status()` tells why. Truths and bytes have no such value, so tensors of them are emptied.
    ///
    /// Takes no lock, allocates nothing and makes no system call, unless it is given `Threads`.
    template <class... Feeds>
        requires(!(detail::frozen::IsBuffer<Feeds> || ...))
    const Result& operator()(const Feeds&... feeds) noexcept {
        static_assert(detail::holds<(!detail::frozen::hides_failure<Result>)>,
                      "weft: a failed call would pass for a valid bool or uint8_t result; take it "
                      "with weft::into(y, buffer), which gives a Status, or cast it to int");
        call(feeds...);
        if (!status_.ok()) [[unlikely]] {
            detail::frozen::mark_as_failed(result_);
        }
        return result_;
    }

    /// `f(x = input, weft::into(y, output))` writes to the front of the caller's buffer, which may
    /// be the input too. If the call fails, the state is as it was.
    ///
    /// Takes no lock, allocates nothing and makes no system call, unless it is given `Threads`.
    template <class... Arguments>
    Status operator()(const Arguments&... arguments) noexcept
        requires(detail::frozen::IsBuffer<Arguments> || ...)
    {
        call(arguments...);
        return status_;
    }

    /// How the last call ended.
    [[nodiscard]] const Status& status() const noexcept { return status_; }

    /// Starts a new stream: the state and the random nodes go back to where they began, or to the
    /// reset point. It is as safe in real time as a call is.
    void reset() noexcept {
        mailbox_.receive(weights_);
        restart();
    }

    /// Makes the present state the one to which `reset` returns, such as after a warm-up. It stays
    /// through `update`, and `load` drops it. Allocates a copy of the state, the first time only.
    void set_reset_point() {
        if (!can_run()) return;
        if (!reset_point_) reset_point_.emplace(state_bytes);
        std::copy_n(memory_.data(), state_bytes, reset_point_->state.data());
        reset_point_->draws = draws_;
        reset_point_->form = state_form();
    }

    /// Takes the weights from a checkpoint's bytes, and resets. It keeps only a `MappedFile`. An
    /// entry that the fetches do not use is refused, unless it is an optimizer's state. If it
    /// fails, nothing has changed. Allocates.
    LoadStatus load(const detail::safetensors::ByteRange auto& bytes) {
        return load_with(bytes, false);
    }

    /// The same for a part of a larger model, or for another program's names and layouts.
    LoadStatus load(const detail::safetensors::ByteRange auto& bytes, const LoadOptions& options) {
        return load_with(bytes, options.allow_extra, options,
                         detail::weights::OutlineOf<typename Specification::Roots>::value);
    }

    /// Hands over the weights of `newer`, and says whether it had any that fit. The next call takes
    /// them up, and its state carries on, unless their named sizes differ.
    ///
    /// Any threads may do this while another is in a call or `reset`, and none of them waits. Old
    /// weights are freed here, never in a call.
    bool update(Frozen newer) noexcept {
        newer.mailbox_.receive(newer.weights_);
        if (!newer.weights_ || newer.target_ != own_target || target_ != own_target) return false;
        mailbox_.send(std::move(newer.weights_));
        return true;
    }

private:
    friend detail::frozen::Access;

    static constexpr detail::Index state_bytes = Model::places.state_bytes;

    static constexpr bool is_straight_line =
        detail::Executor<typename Model::Plan>::is_straight_line;

    // Inside a user's class, a model can reach a library that lays weights and memory out
    // otherwise.
    static constexpr auto own_target =
        static_cast<std::uint32_t>(detail::hash_of(detail::target_name));
    static constexpr std::uint32_t mixed_targets = 0;

    explicit Frozen(std::unique_ptr<Weights> weights) : weights_(std::move(weights)) { restart(); }

    LoadStatus load_with(const auto& bytes, const auto&... settings) {
        std::unique_ptr<Weights> weights;
        LoadStatus status = detail::frozen::load_weights<Model>(bytes, weights, settings...);
        if (!status.ok()) return status;
        if (memory_.data() == nullptr || target_ != own_target)
            *this = Frozen(std::unique_ptr<Weights>());
        // It keeps its memory, since a large state must not exist twice.
        weights_ = std::move(weights);
        mailbox_ = {};
        reset_point_.reset();
        status_ = {};
        restart();
        return status;
    }

    static std::unique_ptr<Weights> initial_weights() {
        using Builder = detail::frozen::WeightsBuilder<Model>;
        std::unique_ptr<Weights> weights;
        // If a check refuses the initial values, the model stays without weights.
        if constexpr (Builder::needs_nothing) static_cast<void>(Builder().finish(0, weights));
        return weights;
    }

    static Result largest_result() {
        Result result = detail::Output<Result>::make(Frame{.sizes = Model::Workspace::most});
        detail::frozen::fill_with_zeros(result);
        return result;
    }

    /// A model that was moved from has no memory, whatever it has been sent.
    [[nodiscard]] bool can_run() const noexcept {
        return weights_ != nullptr && memory_.data() != nullptr;
    }

    /// Equal for weights between which a state can carry on, and 0 without any.
    [[nodiscard]] detail::Hash state_form() const noexcept {
        if (!weights_) return 0;
        detail::Hash form = 1;
        for (std::size_t i = 0; i != Model::SizeNames::names.size(); ++i)
            form = detail::mix(form, static_cast<detail::Hash>(weights_->sizes[i]));
        return form;
    }

    void restart() noexcept {
        const bool has_point = reset_point_ && reset_point_->form == state_form();
        draws_ = has_point ? reset_point_->draws : 0;
        if (!can_run()) return;
        if (has_point) {
            std::copy_n(reset_point_->state.data(), state_bytes, memory_.data());
        } else {
            Model::restart(memory_.data(), *weights_);
        }
    }

    [[gnu::flatten]] void call(const auto&... arguments) noexcept
        requires is_straight_line
    {
        keep(run(arguments...));
    }

    void call(const auto&... arguments) noexcept { keep(run(arguments...)); }

    /// All successes are alike.
    void keep(const Status& status) noexcept {
        if (!status.ok() || !status_.ok()) [[unlikely]] {
            status_ = status;
        }
    }

    template <class... Arguments>
    [[gnu::always_inline]] Status run([[maybe_unused]] const Arguments&... arguments) noexcept {
        using Call = detail::frozen::Call<Model, Arguments...>;
        if constexpr (!Specification::is_sound) {
        } else if constexpr (decltype(Call::check())::value) {
            if (target_ != own_target) [[unlikely]] {
                return {Status::Code::other_target};
            }
            if (const detail::Hash before = state_form();
                mailbox_.receive(weights_) && state_form() != before)
                restart();
            if (!can_run()) return {Status::Code::no_weights};
            Frame frame;
            const Status status =
                Call::bind(frame, {weights_->sizes.data()}, memory_.data(), result_, arguments...);
            if (!status.ok()) return status;
            if constexpr (is_straight_line) {
                return run_inlined(frame, detail::StraightLine{});
            } else if constexpr (Call::has_threads) {
                return run_plan(frame, Call::threads(arguments...));
            } else {
                return run_plan(frame);
            }
        }
        return {};
    }

    /// Calls with different arguments share this.
    Status run_plan(Frame& frame, auto&... threads) noexcept {
        return run_inlined(frame, threads...);
    }

    [[gnu::always_inline]] Status run_inlined(Frame& frame, auto&&... how) noexcept {
        std::byte* const memory = memory_.data();
        Model::bind_variables(frame, memory, *weights_);
        const Status status =
            Model::Workspace::run(frame, memory + state_bytes, weights_->seed, draws_, how...);
        if (status.ok()) ++draws_;
        return status;
    }

    Result result_ = largest_result();
    detail::frozen::Block memory_{std::max<detail::Index>(Model::memory_bytes, 1)};
    std::unique_ptr<Weights> weights_;
    detail::frozen::Mailbox<Weights> mailbox_;
    std::optional<detail::frozen::ResetPoint> reset_point_;
    std::uint64_t draws_ = 0;
    std::uint32_t target_ = own_target;
    Status status_;
};

namespace detail::frozen {

/// Opens a frozen model to `freeze`, `save_narrowed` and `save_prepared`.
struct Access {
    template <class TheFrozen>
    struct Inside {
        using Specification = typename TheFrozen::Specification;
    };

    /// Null if it has none that this code could use.
    template <class TheFrozen>
    static const Weights* weights_of(const TheFrozen& model) noexcept {
        return model.target_ == TheFrozen::own_target ? model.weights_.get() : nullptr;
    }

    template <class TheFrozen>
    static TheFrozen make(std::unique_ptr<Weights> weights) {
        return TheFrozen(std::move(weights));
    }
};

}  // namespace detail::frozen
}  // namespace weft
