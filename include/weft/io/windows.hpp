#pragma once

// <windows.h> has these, among thousands of macros that would clash with users' names. Other names
// in C++ let it be included all the same.

#include <cstddef>
#include <cstdint>

#if defined(_WIN32)

static_assert(sizeof(void*) == 8, "weft: on Windows, build for 64 bits");

namespace weft::detail::windows {

inline constexpr std::uint32_t page_read_only = 2;
inline constexpr std::uint32_t map_read = 4;
inline constexpr std::uint32_t invariant_locale = 0x7f;
inline constexpr std::uint32_t to_upper_case = 0x200;
inline constexpr std::uint32_t forever = 0xffff'ffff;
inline constexpr std::uint32_t wait_failed = 0xffff'ffff;

void* create_file_mapping(std::intptr_t file, void* security, std::uint32_t protection,
                          std::uint32_t size_high, std::uint32_t size_low,
                          const wchar_t* name) noexcept asm("CreateFileMappingW");
void* map_view_of_file(void* mapping, std::uint32_t access, std::uint32_t offset_high,
                       std::uint32_t offset_low, std::size_t bytes) noexcept asm("MapViewOfFile");
int unmap_view_of_file(const void* view) noexcept asm("UnmapViewOfFile");
int virtual_unlock(void* first, std::size_t bytes) noexcept asm("VirtualUnlock");

void* create_mutex(void* security, int is_owned, const char* name) noexcept asm("CreateMutexA");
std::uint32_t wait_for(void* object, std::uint32_t milliseconds) noexcept
    asm("WaitForSingleObject");
int release_mutex(void* mutex) noexcept asm("ReleaseMutex");

int map_string(std::uint32_t locale, std::uint32_t how, const wchar_t* from, int from_length,
               wchar_t* to, int to_length) noexcept asm("LCMapStringW");

int close_handle(void* handle) noexcept asm("CloseHandle");
std::uint32_t last_error() noexcept asm("GetLastError");
std::uint32_t current_process_id() noexcept asm("GetCurrentProcessId");

}  // namespace weft::detail::windows

#endif
