// The extension module of weft_add_python_package. _native.pyi describes it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <weft/library/any_model.hpp>

namespace {

namespace nb = nanobind;
namespace library = weft::detail::library;
using weft::detail::Index;

/// nanobind copies only an array that has gaps, or another order.
using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Sizes = std::array<Index, weft::detail::max_rank>;

nb::dlpack::dtype dtype_of(std::size_t number) {
    using enum nb::dlpack::dtype_code;
    const library::ElementType& type = library::element_types[number];
    constexpr std::string_view kinds = "fBiub";
    constexpr std::array codes{Float, Bfloat, Int, UInt, Bool};
    return {static_cast<std::uint8_t>(codes[kinds.find(type.kind)]),
            static_cast<std::uint8_t>(8 * type.bytes), 1};
}

/// As NumPy names it.
std::string name_of(nb::dlpack::dtype dtype) {
    constexpr std::array kinds{"int", "uint", "float", "opaque", "bfloat", "complex"};
    if (dtype == nb::dtype<bool>()) return "bool";
    return (dtype.code < kinds.size() ? kinds[dtype.code] : "other") + std::to_string(dtype.bits);
}

/// Each is `(name, dtype, shape)`, with a name in place of a size that each call may choose.
nb::list describe(std::span<const library::Port> ports) {
    nb::list all;
    for (const library::Port& port : ports) {
        nb::list shape;
        for (int axis = 0; axis < port.dims->rank; ++axis) {
            const weft::Dim& size = (*port.dims)[axis];
            size.is_static() ? shape.append(size.size()) : shape.append(size.formula());
        }
        all.append(nb::make_tuple(port.name, name_of(dtype_of(port.type)), nb::tuple(shape)));
    }
    return all;
}

/// An argument, for as long as a call reads it.
struct Argument {
    Input array;
    Sizes sizes{};

    library::ArrayView take(nb::handle given, const library::Port& port) {
        const auto refuse = [&](const std::string& what) {
            const std::string message = "weft: the input " + port.description() + " needs " +
                                        name_of(dtype_of(port.type)) + ", but was given " + what;
            return nb::type_error(message.c_str());
        };
        if (!nb::try_cast(given, array) || !array.is_valid()) {
            throw refuse(std::string("an object of type ") + nb::inst_name(given).c_str() +
                         ", which cannot be read as native numbers on the CPU");
        }
        if (array.dtype() != dtype_of(port.type)) throw refuse(name_of(array.dtype()));
        if (array.ndim() > sizes.size()) port.refuse("too many axes");
        std::copy_n(array.shape_ptr(), array.ndim(), sizes.begin());
        return {port.type, std::span(sizes).first(array.ndim()), array.data()};
    }
};

/// The array takes the bytes over.
nb::object to_numpy(library::Array& result) {
    using Bytes = std::vector<unsigned char>;
    result.bytes.reserve(1);  // NumPy takes no null pointer, even for no elements.
    auto bytes = std::make_unique<Bytes>(std::move(result.bytes));
    const nb::capsule owner(bytes.get(),
                            [](void* owned) noexcept { delete static_cast<Bytes*>(owned); });
    void* const data = bytes.release()->data();
    std::array<std::size_t, weft::detail::max_rank> shape{};
    std::ranges::copy(result.sizes, shape.begin());
    return nb::ndarray<nb::numpy>(data, result.sizes.size(), shape.data(), owner, nullptr,
                                  dtype_of(result.type))
        .cast();
}

class Model {
public:
    explicit Model(int threads) {
        model_->set_threads(threads);
        model_->load_embedded_weights();
    }

    [[nodiscard]] nb::list inputs() const { return describe(model_->inputs()); }
    [[nodiscard]] nb::list outputs() const { return describe(model_->outputs()); }

    void load(const std::filesystem::path& path) {
        exclusively([&] { model_->load(path); });
    }

    void reset() {
        exclusively([&] { model_->reset(); });
    }

    nb::object call(const nb::args& given) {
        const std::span<const library::Port> ports = model_->inputs();
        if (given.size() != ports.size()) {
            const std::string message = "weft: the model takes " + std::to_string(ports.size()) +
                                        " arrays, but was given " + std::to_string(given.size());
            throw nb::type_error(message.c_str());
        }
        std::vector<Argument> arguments(ports.size());
        std::vector<library::ArrayView> views(ports.size());
        for (std::size_t i = 0; i < ports.size(); ++i)
            views[i] = arguments[i].take(given[i], ports[i]);

        std::vector<library::Array> results(model_->outputs().size());
        exclusively([&] { std::ranges::move(model_->run(views), results.begin()); });

        nb::list arrays;
        for (library::Array& result : results) arrays.append(to_numpy(result));
        return nb::tuple(arrays);
    }

private:
    /// A thread that held the interpreter's lock while it waited would stop all the others.
    void exclusively(const auto& work) {
        const nb::gil_scoped_release released;
        const std::lock_guard guard(mutex_);
        work();
    }

    weft::library::Model model_ = weft::library::create();
    std::mutex mutex_;
};

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const weft::NotFoundError& error) {
        PyErr_SetString(PyExc_FileNotFoundError, error.what());
    } catch (const weft::ResourceExhaustedError& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    } catch (const weft::InvalidArgumentError& error) {
        PyErr_SetString(PyExc_ValueError, error.what());
    } catch (const weft::DataLossError& error) {
        PyErr_SetString(PyExc_ValueError, error.what());
    }
}

}  // namespace

NB_MODULE(_native, module) {
    nb::register_exception_translator(translate);
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the macro has declared it.
    nb::class_<Model>(module, "Model")
        .def(nb::init<int>(), nb::arg("threads"))
        .def_prop_ro("inputs", &Model::inputs)
        .def_prop_ro("outputs", &Model::outputs)
        .def("load", &Model::load, nb::arg("path"))
        .def("reset", &Model::reset)
        .def("__call__", &Model::call);
}
