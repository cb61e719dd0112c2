#pragma once

// The calls on files that Windows spells differently. A failure leaves its cause in `errno`.

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

#include <fcntl.h>
#if defined(_WIN32)
#include <io.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <weft/io/windows.hpp>

namespace weft::detail::files::system {

#if defined(_WIN32)

inline std::FILE* open_to_read(const std::filesystem::path& path) noexcept {
    return ::_wfopen(path.c_str(), L"rbN");
}

inline bool seek(std::FILE* file, std::int64_t offset, int origin) noexcept {
    return ::_fseeki64(file, offset, origin) == 0;
}

inline std::int64_t tell(std::FILE* file) noexcept { return ::_ftelli64(file); }

inline std::shared_ptr<void> map(std::FILE* file, std::size_t bytes) {
    void* const handle = reinterpret_cast<void*>(::_get_osfhandle(::_fileno(file)));
    void* const section =
        windows::CreateFileMappingW(handle, nullptr, windows::page_read_only, 0, 0, nullptr);
    void* const view = section == nullptr
                           ? nullptr
                           : windows::MapViewOfFile(section, windows::map_read, 0, 0, bytes);
    if (section != nullptr) windows::CloseHandle(section);
    errno = ENOMEM;
    if (view == nullptr) return nullptr;
    return {view, windows::UnmapViewOfFile};
}

/// Unlocking pages that are not locked takes them out of the working set.
inline void drop_pages(void* first, std::size_t bytes) noexcept {
    windows::VirtualUnlock(first, bytes);
}

inline int open_to_write(const std::filesystem::path& path, int flags) noexcept {
    return ::_wopen(path.c_str(), flags | O_WRONLY | O_BINARY | O_NOINHERIT, 0600);
}

inline std::ptrdiff_t write(int file, const void* bytes, unsigned count) noexcept {
    return ::_write(file, bytes, count);
}

inline bool sync(int file) noexcept { return ::_commit(file) == 0; }
inline void close(int file) noexcept { ::_close(file); }

/// NTFS journals names by itself.
inline void sync_directory(const std::filesystem::path& /*directory*/) noexcept {}

inline std::int64_t process_id() noexcept { return windows::GetCurrentProcessId(); }
inline bool prints_to_terminal() noexcept { return ::_isatty(::_fileno(stdout)) != 0; }

#else

inline std::FILE* open_to_read(const std::filesystem::path& path) noexcept {
    return std::fopen(path.c_str(), "rb");
}

inline bool seek(std::FILE* file, std::int64_t offset, int origin) noexcept {
    return ::fseeko(file, static_cast<::off_t>(offset), origin) == 0;
}

inline std::int64_t tell(std::FILE* file) noexcept { return ::ftello(file); }

/// Null if it fails.
inline std::shared_ptr<void> map(std::FILE* file, std::size_t bytes) {
    void* const address = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, ::fileno(file), 0);
    if (address == MAP_FAILED) return nullptr;
    return {address, [bytes](void* first) { ::munmap(first, bytes); }};
}

inline void drop_pages(void* first, std::size_t bytes) noexcept {
    ::madvise(first, bytes, MADV_DONTNEED);
}

inline int open_to_write(const std::filesystem::path& path, int flags) noexcept {
    return ::open(path.c_str(), flags | O_WRONLY | O_CLOEXEC, 0666);
}

inline std::ptrdiff_t write(int file, const void* bytes, unsigned count) noexcept {
    return ::write(file, bytes, count);
}

inline bool sync(int file) noexcept { return ::fsync(file) == 0; }
inline void close(int file) noexcept { ::close(file); }

/// Lets a new name outlast a power cut, where the file system can.
inline void sync_directory(const std::filesystem::path& directory) noexcept {
    const int descriptor = ::open(directory.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    ::fsync(descriptor);
    ::close(descriptor);
}

inline std::int64_t process_id() noexcept { return ::getpid(); }
inline bool prints_to_terminal() noexcept { return ::isatty(STDOUT_FILENO) != 0; }

#endif

}  // namespace weft::detail::files::system
