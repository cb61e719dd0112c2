#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft {
namespace detail {

class Runnable {
public:
    Runnable() = default;
    Runnable(const Runnable&) = delete;
    Runnable& operator=(const Runnable&) = delete;
    virtual ~Runnable() = default;

    virtual void run() noexcept = 0;
};

}  // namespace detail

/// Something to call, on any thread. Copies share one callable, so a task fits in a
/// `std::function<void()>`, and neither copying nor moving it allocates.
class Task {
public:
    /// A task that does nothing, as does one that was moved from.
    Task() = default;

    /// Allocates. An exception that leaves `callable` ends the program, as it would on a thread.
    template <class Callable>
        requires(!std::same_as<Callable, Task> && std::invocable<Callable&>)
    Task(Callable callable) : body_(std::make_shared<Holder<Callable>>(std::move(callable))) {}

    /// For weft's own tasks, which are made once and handed out many times.
    explicit Task(std::shared_ptr<detail::Runnable> body) noexcept : body_(std::move(body)) {}

    void operator()() const noexcept {
        if (body_) body_->run();
    }

private:
    template <class Callable>
    class Holder final : public detail::Runnable {
    public:
        explicit Holder(Callable&& callable) : callable_(std::move(callable)) {}
        void run() noexcept override { static_cast<void>(callable_()); }

    private:
        Callable callable_;
    };

    std::shared_ptr<detail::Runnable> body_;
};

/// Lends threads to Sessions. `ThreadPool` is one; derive from this to lend a program's own.
///
/// A Session's tasks are only offers of help, and no call waits for one to start. So a task may be
/// run at once, late or never, on any thread, even after its Session is gone.
class TaskExecutor {
public:
    TaskExecutor() = default;
    TaskExecutor(const TaskExecutor&) = delete;
    TaskExecutor& operator=(const TaskExecutor&) = delete;
    virtual ~TaskExecutor() = default;

    /// How many tasks can run at once. A Session asks when it opens.
    [[nodiscard]] virtual int concurrency() const noexcept = 0;

    /// Must be thread-safe, also when called from a task, and must not wait for a thread to become
    /// free. A Session takes an exception for a refusal, and does the work itself.
    virtual void execute(Task task) = 0;
};

}  // namespace weft
