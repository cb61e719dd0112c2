// The functions of model.h.in. weft_add_library defines WEFT_NAME, their prefix, and WEFT_HEADER.

#include <algorithm>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <weft/library/any_model.hpp>

#include WEFT_HEADER

#define WEFT_JOIN(prefix, name) prefix##_##name
#define WEFT_PREFIXED(prefix, name) WEFT_JOIN(prefix, name)
#define WEFT_NAMED(name) WEFT_PREFIXED(WEFT_NAME, name)

namespace {

namespace library = weft::detail::library;

static_assert(WEFT_MAX_RANK == weft::detail::max_rank);
static_assert(WEFT_BOOL == library::type_number<bool>);

void require(bool holds, const char* message) {
    if (!holds) throw weft::InvalidArgumentError(message);
}

weft_tensor describe(std::span<const library::Port> ports, std::size_t index) noexcept {
    if (index >= ports.size()) return {nullptr, 0, -1, {}};
    const weft::detail::Dims& dims = *ports[index].dims;
    weft_tensor tensor{nullptr, static_cast<int>(ports[index].type), dims.rank, {}};
    for (int axis = 0; axis < dims.rank; ++axis)
        tensor.shape[axis] =
            dims[axis].is_static() ? dims[axis].size() : std::ptrdiff_t{WEFT_ANY_SIZE};
    return tensor;
}

class Handle {
public:
    Handle() {
        model->load_embedded_weights();
        for (const library::Port& port : model->inputs()) names.emplace_back(port.name);
    }

    /// Turns what `work` throws into a status. `refusal` stands for an error of weft's own.
    weft_status attempt(weft_status refusal, const auto& work) noexcept {
        try {
            message.clear();
            work();
            return WEFT_OK;
        } catch (const std::bad_alloc& error) {
            return fail(WEFT_OUT_OF_MEMORY, error);
        } catch (const weft::ResourceExhaustedError& error) {
            return fail(WEFT_OUT_OF_MEMORY, error);
        } catch (const weft::Error& error) {
            return fail(refusal, error);
        } catch (const std::exception& error) {
            return fail(WEFT_FAILED, error);
        }
    }

    void run(std::span<const weft_tensor> inputs, std::span<weft_tensor> outputs) {
        require(outputs.size() == model->outputs().size(), "weft: the number of outputs is wrong");
        model->check_count(inputs.size());
        views_.clear();
        for (const weft_tensor& input : inputs) {
            require(input.rank >= 0 && input.rank <= WEFT_MAX_RANK, "weft: a rank is impossible");
            views_.push_back({static_cast<std::size_t>(input.type),
                              {input.shape, static_cast<std::size_t>(input.rank)},
                              input.data});
        }
        const std::span<library::Array> results = model->run(views_);
        for (std::size_t i = 0; i < results.size(); ++i) {
            outputs[i] = describe(model->outputs(), i);
            std::ranges::copy(results[i].sizes, outputs[i].shape);
            // The next run writes to the other buffer, so it may read this one.
            given_[i].swap(results[i].bytes);
            outputs[i].data = given_[i].data();
        }
    }

    weft::library::Model model = weft::library::create();
    std::vector<std::string> names;
    std::string message;

private:
    weft_status fail(weft_status status, const std::exception& error) noexcept {
        try {
            message = error.what();
        } catch (const std::bad_alloc&) {
            return WEFT_OUT_OF_MEMORY;
        }
        return status;
    }

    std::vector<library::ArrayView> views_;
    std::vector<std::vector<unsigned char>> given_{model->outputs().size()};
};

using Model = WEFT_NAMED(model);

// The C type stays incomplete, so that two libraries share no definition.
Handle& handle_of(const Model* model) noexcept {
    return *reinterpret_cast<Handle*>(const_cast<Model*>(model));
}

/// Without a model there is no place for a message.
weft_status attempt(Model* model, weft_status refusal, const auto& work) noexcept {
    return model == nullptr ? WEFT_INVALID_ARGUMENT : handle_of(model).attempt(refusal, work);
}

}  // namespace

Model* WEFT_NAMED(create)() {
    try {
        return reinterpret_cast<Model*>(new Handle);
    } catch (const std::exception&) {
        return nullptr;
    }
}

void WEFT_NAMED(destroy)(Model* model) { delete reinterpret_cast<Handle*>(model); }

weft_status WEFT_NAMED(load)(Model* model, const void* bytes, std::size_t size) {
    return attempt(model, WEFT_BAD_CHECKPOINT, [&] {
        require(bytes != nullptr, "weft: the checkpoint is a null pointer");
        const std::string_view checkpoint(static_cast<const char*>(bytes), size);
        handle_of(model).model->load({weft::detail::Borrowed{}, checkpoint}, "the checkpoint");
    });
}

weft_status WEFT_NAMED(load_file)(Model* model, const char* path) {
    return attempt(model, WEFT_BAD_CHECKPOINT, [&] {
        require(path != nullptr, "weft: the path is a null pointer");
        const std::string_view text(path);
        handle_of(model).model->load(std::u8string(text.begin(), text.end()));
    });
}

weft_status WEFT_NAMED(set_threads)(Model* model, int count) {
    return attempt(model, WEFT_INVALID_ARGUMENT,
                   [&] { handle_of(model).model->set_threads(count); });
}

std::size_t WEFT_NAMED(input_count)(const Model* model) {
    return handle_of(model).model->inputs().size();
}

std::size_t WEFT_NAMED(output_count)(const Model* model) {
    return handle_of(model).model->outputs().size();
}

const char* WEFT_NAMED(input_name)(const Model* model, std::size_t index) {
    const std::vector<std::string>& names = handle_of(model).names;
    return index < names.size() ? names[index].c_str() : nullptr;
}

weft_tensor WEFT_NAMED(input)(const Model* model, std::size_t index) {
    return describe(handle_of(model).model->inputs(), index);
}

weft_tensor WEFT_NAMED(output)(const Model* model, std::size_t index) {
    return describe(handle_of(model).model->outputs(), index);
}

weft_status WEFT_NAMED(run)(Model* model, const weft_tensor* inputs, std::size_t input_count,
                            weft_tensor* outputs, std::size_t output_count) {
    const bool has_weights = model != nullptr && handle_of(model).model->has_weights();
    return attempt(model, has_weights ? WEFT_INVALID_ARGUMENT : WEFT_NO_WEIGHTS, [&] {
        require((inputs != nullptr || input_count == 0) && outputs != nullptr,
                "weft: the inputs or the outputs are a null pointer");
        handle_of(model).run({inputs, input_count}, {outputs, output_count});
    });
}

void WEFT_NAMED(reset)(Model* model) { handle_of(model).model->reset(); }

const char* WEFT_NAMED(message)(const Model* model) {
    return model == nullptr ? "weft: the model is a null pointer"
                            : handle_of(model).message.c_str();
}
