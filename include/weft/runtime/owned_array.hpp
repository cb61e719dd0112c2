#pragma once

#include <cstddef>

namespace weft::detail {

/// Objects that never move. Only `fill` needs their constructor and destructor, so a program that
/// leaves the array empty compiles neither.
template <class T>
class OwnedArray {
public:
    OwnedArray() = default;
    OwnedArray(const OwnedArray&) = delete;
    OwnedArray& operator=(const OwnedArray&) = delete;
    ~OwnedArray() {
        if (release_ != nullptr) release_(*this);
    }

    /// Holds `make(spec)` for each of `specs`. Call it at most once.
    void fill(const auto& specs, auto make) {
        objects_ = new T*[specs.size()];
        release_ = &release;
        for (const auto& spec : specs) {
            objects_[size_] = new T(make(spec));
            ++size_;
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    T& operator[](std::size_t position) const noexcept { return *objects_[position]; }

private:
    static void release(OwnedArray& array) noexcept {
        for (std::size_t i = 0; i < array.size_; ++i) delete array.objects_[i];
        delete[] array.objects_;
    }

    T** objects_ = nullptr;
    std::size_t size_ = 0;
    void (*release_)(OwnedArray&) noexcept = nullptr;
};

}  // namespace weft::detail
