#pragma once

// <windows.h> has these, among thousands of macros that would clash with users' names. They are
// declared exactly as there, so that it can be included all the same.

#include <cstddef>
#include <cstdint>

#if defined(_WIN32)

static_assert(sizeof(void*) == 8, "weft: on Windows, build for 64 bits");

struct _SECURITY_ATTRIBUTES;

namespace weft::detail::windows {

inline constexpr std::uint32_t page_read_only = 2;
inline constexpr std::uint32_t map_read = 4;
inline constexpr std::uint32_t invariant_locale = 0x7f;
inline constexpr std::uint32_t to_upper_case = 0x200;
inline constexpr std::uint32_t forever = 0xffff'ffff;
inline constexpr std::uint32_t wait_failed = 0xffff'ffff;

using Word = unsigned long;

extern "C" {
__declspec(dllimport) void* CreateFileMappingW(void* file, _SECURITY_ATTRIBUTES*, Word protection,
                                               Word size_high, Word size_low, const wchar_t* name);
__declspec(dllimport) void* MapViewOfFile(void* mapping, Word access, Word offset_high,
                                          Word offset_low, std::size_t bytes);
__declspec(dllimport) int UnmapViewOfFile(const void* view);
__declspec(dllimport) int VirtualUnlock(void* first, std::size_t bytes);

__declspec(dllimport) void* CreateMutexA(_SECURITY_ATTRIBUTES*, int is_owned, const char* name);
__declspec(dllimport) Word WaitForSingleObject(void* object, Word milliseconds);
__declspec(dllimport) int ReleaseMutex(void* mutex);

__declspec(dllimport) int LCMapStringW(Word locale, Word how, const wchar_t* from, int from_length,
                                       wchar_t* to, int to_length);

__declspec(dllimport) int CloseHandle(void* handle);
__declspec(dllimport) Word GetLastError();
__declspec(dllimport) Word GetCurrentProcessId();
}

}  // namespace weft::detail::windows

#endif
