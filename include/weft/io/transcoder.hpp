#pragma once

#if __has_include(<iconv.h>)
#include <iconv.h>
#endif

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <weft/core/errors.hpp>

namespace weft::detail::files {

#if __has_include(<iconv.h>)

/// Converts text between two encodings that `iconv` knows by name.
class Transcoder {
public:
    Transcoder(const char* from, const char* to) : handle_(::iconv_open(to, from)) {
        if (reinterpret_cast<std::intptr_t>(handle_) == -1)
            raise<FailedPreconditionError>({"weft: this system's iconv cannot decode ", from});
    }

    Transcoder(const Transcoder&) = delete;
    Transcoder& operator=(const Transcoder&) = delete;
    ~Transcoder() { ::iconv_close(handle_); }

    /// Moves what it can from `bytes` to the end of `text`. It stops at the end, at a character
    /// that is cut off, or at one that is ill-formed, and only then returns false.
    bool convert(std::string_view& bytes, std::string& text) {
        constexpr std::size_t most_growth = 4;
        std::size_t unused = most_growth * bytes.size();
        text.resize(text.size() + unused);
        char* out = text.data() + text.size() - unused;
        char* in = const_cast<char*>(bytes.data());
        std::size_t unread = bytes.size();
        const bool stopped = ::iconv(handle_, &in, &unread, &out, &unused) == SIZE_MAX;
        const bool is_ill_formed = stopped && errno == EILSEQ;
        text.resize(text.size() - unused);
        bytes = {in, unread};
        return !is_ill_formed;
    }

private:
    ::iconv_t handle_;
};

#else

/// MinGW comes without `iconv`.
struct Transcoder {
    Transcoder(const char* from, const char* /*to*/) {
        raise<FailedPreconditionError>(
            {"weft: this program was built without iconv, and cannot "
             "decode ",
             from, "; save the file as UTF-8"});
    }
    static bool convert(std::string_view& /*bytes*/, std::string& /*text*/) { return false; }
};

#endif

}  // namespace weft::detail::files
