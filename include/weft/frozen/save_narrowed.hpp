#pragma once

#include <filesystem>
#include <string>

#include <weft/frozen/frozen.hpp>
#include <weft/io/atomic_file.hpp>
#include <weft/io/mapped_file.hpp>
#include <weft/io/path_text.hpp>
#include <weft/io/safetensors_writer.hpp>

namespace weft {

/// Writes the variables that the frozen model `TheFrozen` takes from the checkpoint `from`, with
/// its narrow matrices as it keeps them. The model can then use a `MappedFile` of that in place.
///
/// Raises `InvalidArgumentError` where `load` would fail. The file appears whole or not at all.
/// Blocks and allocates; thread-safe.
template <class TheFrozen>
void save_narrowed(const std::filesystem::path& from, const std::filesystem::path& to,
                   const LoadOptions& options = {}) {
    namespace safetensors = detail::safetensors;
    using Specification = typename detail::frozen::Access::Inside<TheFrozen>::Specification;
    using Builder = detail::frozen::WeightsBuilder<typename Specification::TheModel>;

    const io::MappedFile source(from);
    detail::frozen::Checkpoint<typename Specification::TheModel> checkpoint;
    const LoadStatus status =
        checkpoint.read(source, options.allow_extra, options,
                        detail::weights::OutlineOf<typename Specification::Roots>::value);
    if (!status.ok())
        detail::raise<InvalidArgumentError>(
            {"weft: \"", detail::files::text_of(from), "\" ", status.cause});

    safetensors::Contents contents;
    const auto add = [&](const detail::weights::SavedVariable& variable, const void* elements) {
        contents.entries[std::string(variable.name)] = {
            std::string(variable.dtype),
            variable.shape(),
            {static_cast<const unsigned char*>(elements), variable.bytes}};
    };
    for (const detail::frozen::Source& variable : Builder::sources) {
        if (!variable.is_optional)
            add(checkpoint.builder.settled(variable),
                checkpoint.builder.elements(variable.position));
    }
    for (const detail::frozen::MatrixSource& matrix : Builder::matrices)
        add(matrix.packed, checkpoint.builder.elements(matrix.packed.position));
    contents.metadata[std::string(safetensors::seed_key)] = std::to_string(checkpoint.seed);
    safetensors::seal(contents);

    const safetensors::Image image = safetensors::write(contents, detail::alignment);
    detail::files::AtomicFile<> file(to);
    file.write(image.header);
    for (const safetensors::Bytes piece : image.data) file.write(piece);
    file.commit();
}

}  // namespace weft
