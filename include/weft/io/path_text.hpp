#pragma once

#include <filesystem>
#include <string>

namespace weft::detail::files {

/// A path in UTF-8. With Microsoft's library, `string()` throws for what its code page lacks.
inline std::string text_of(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

}  // namespace weft::detail::files
