// Weft's side of the check against NumPy.
//
//   npy SOURCE TARGET TYPE RANK   reads a .npy file as that type and rank, and writes it again
//   npz SOURCE TARGET             reads every array of a .npz file as a matrix, and writes them

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>

namespace {

using weft::dynamic;
using namespace weft::io;

template <class T>
void copy_npy_as(const std::string& source, const std::string& target, const std::string& rank) {
    if (rank == "0") return write_npy(target, read_npy<T>(source));
    if (rank == "1") return write_npy(target, read_npy<T, dynamic>(source));
    write_npy(target, read_npy<T, dynamic, dynamic, dynamic>(source));
}

void copy_npy(const std::string& source, const std::string& target, const std::string& type,
              const std::string& rank) {
    if (type == "float32") return copy_npy_as<float>(source, target, rank);
    if (type == "float64") return copy_npy_as<double>(source, target, rank);
    if (type == "int32") return copy_npy_as<int>(source, target, rank);
    if (type == "int64") return copy_npy_as<std::int64_t>(source, target, rank);
    if (type == "uint8") return copy_npy_as<std::uint8_t>(source, target, rank);
    if (type == "bool") return copy_npy_as<bool>(source, target, rank);
    throw std::invalid_argument("no such type: " + type);
}

void copy_npz(const std::string& source, const std::string& target) {
    std::deque<weft::Tensor<double, dynamic, dynamic>> tensors;  // Growing moves none of them.
    std::vector<NpzEntry> entries;
    for (const std::string& name : list_npz(source)) {
        tensors.push_back(read_npz<double, dynamic, dynamic>(source, name));
        entries.emplace_back(name, tensors.back());
    }
    write_npz(target, entries);
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv, argv + argc);
    if (words.at(1) == "npy") {
        copy_npy(words.at(2), words.at(3), words.at(4), words.at(5));
    } else {
        copy_npz(words.at(2), words.at(3));
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
