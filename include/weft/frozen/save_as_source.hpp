#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/frozen/static_model.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/train/save.hpp>

namespace weft {
namespace detail::frozen {

/// Whether `name` is an identifier, perhaps within namespaces.
constexpr bool is_qualified_name(std::string_view name) noexcept {
    const auto is_word_letter = [](char c) {
        return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    while (true) {
        const std::string_view word = name.substr(0, name.find("::"));
        if (word.empty() || is_digit(word[0]) ||
            !std::all_of(word.begin(), word.end(), is_word_letter))
            return false;
        if (word.size() == name.size()) return true;
        name.remove_prefix(word.size() + 2);
    }
}

/// A string literal, which compiles many times faster than a list of numbers.
template <class = OnDemand>
std::string source_text(std::span<const std::byte> bytes, std::string_view name) {
    constexpr std::size_t bytes_per_line = 23;
    const std::size_t split = name.rfind("::");
    const bool is_nested = split != std::string_view::npos;

    std::string text =
        "// A model's weights, written by weft.\n\n"
        "#include <string_view>\n\n"
        "#pragma GCC diagnostic push\n"
        "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n";
    if (is_nested) text.append("namespace ").append(name.substr(0, split)).append(" {\n");
    const std::string own(name.substr(is_nested ? split + 2 : 0));
    text +=
        str_cat({"alignas(", Index{alignment}, ") static const char ", own, "_bytes[] =\n    \""});
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i > 0 && i % bytes_per_line == 0) text += "\"\n    \"";
        const int byte = std::to_integer<int>(bytes[i]);
        text += '\\';
        for (const int digit : {byte / 64, byte / 8 % 8, byte % 8})
            text += static_cast<char>('0' + digit);
    }
    text += str_cat({"\";\nextern constinit const std::string_view ", own, "{", own, "_bytes, ",
                     std::ssize(bytes), "};\n"});
    if (is_nested) text += "}\n";
    return text + "\n#pragma GCC diagnostic pop\n";
}

template <class = OnDemand>
void require_name(std::string_view name, const std::filesystem::path& path) {
    if (is_qualified_name(name)) return;
    throw InvalidArgumentError("weft: " + checkpoint::title_of(path) + " cannot be written: " +
                               files::json_string(name) + " is no name for a C++ variable");
}

template <class Later = OnDemand>
void write_source(std::span<const std::byte> bytes, const std::filesystem::path& path,
                  std::string_view name) {
    const std::string text = source_text(bytes, name);
    files::make_directories(path.parent_path());
    Deferred<files::AtomicFile<>, Later> file(path);
    file.write(files::bytes_of(text));
    file.commit();
}

/// Keeps only the variables named in `wanted`, unless it `takes_all`.
template <class Later = OnDemand>
void save_source(const checkpoint::Subject& session, const std::filesystem::path& path,
                 std::string_view name, std::span<const std::string_view> wanted, bool takes_all) {
    require_name(name, path);
    const std::string title = checkpoint::title_of(path);
    Deferred<std::vector<checkpoint::SavedVariable>, Later> kept;
    for (const checkpoint::SavedVariable& variable : session.variables) {
        if (takes_all || std::find(wanted.begin(), wanted.end(), variable.name) != wanted.end())
            kept.push_back(variable);
    }
    write_source(
        Deferred<checkpoint::Snapshot<>, Later>(session.with(kept), {}, title).image().joined(),
        path, name);
}

}  // namespace detail::frozen

/// Writes a checkpoint as a C++ source file that defines `extern const std::string_view name`, for
/// `Frozen::load`. Given `fetches`, it leaves out the variables that they do not use, such as an
/// optimizer's. It is thread-safe, allocates and blocks as `save` does.
template <auto... Roots, class... Fetches>
void save_as_source(const Session<Roots...>& session, const std::filesystem::path& path,
                    std::string_view name, Fetches...) {
    [&]<class... Used>(List<Used...>) {
        const std::array<std::string_view, sizeof...(Used)> wanted{
            detail::OpOf<Used::id>::label...};
        detail::frozen::save_source(detail::checkpoint::Subject(session), path, name, wanted,
                                    sizeof...(Fetches) == 0);
    }(detail::upstream_variables<Fetches...>());
}

/// Writes a model's weights as its calls read them, for `StaticModel::load`. The C++ source file
/// defines `extern const std::string_view name`. It fits only the same vector unit and release of
/// weft, so make it while building. Raises `FailedPreconditionError` for a model without weights.
/// Allocates and blocks.
template <std::size_t Rows, auto... Fetches>
void save_prepared(const Frozen<Rows, Fetches...>& model, const std::filesystem::path& path,
                   std::string_view name) {
    namespace frozen = detail::frozen;
    using Model =
        typename frozen::Access::Inside<Frozen<Rows, Fetches...>>::Specification::TheModel;
    frozen::require_name(name, path);
    const frozen::Weights* const weights = frozen::Access::weights_of(model);
    if (weights == nullptr)
        throw FailedPreconditionError(Status{Status::Code::no_weights}.message());

    const frozen::PreparedHeader header{frozen::layout_of<Model>, weights->seed};
    std::vector<std::byte> bytes(detail::alignment + Model::places.prepared_bytes);
    std::memcpy(bytes.data(), &header, sizeof header);
    std::copy_n(weights->values.data(), Model::places.prepared_bytes,
                bytes.data() + detail::alignment);
    frozen::write_source(bytes, path, name);
}

}  // namespace weft
