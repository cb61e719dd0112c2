# shellcheck shell=bash
# Installing and building, shared by the scripts in tools/ and by .ci/run.
#
#   CXX                         the compiler (default: the system's)
#   WEFT_BUILD_DIR              where build trees go (default: build/ in the checkout)
#   CMAKE_BUILD_PARALLEL_LEVEL  how many jobs run at once (default: one per core)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
builds=${WEFT_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

fail() {
    echo "weft: $*" >&2
    exit 1
}

# Installs whichever of the Debian packages are missing. Without apt it names them and goes on,
# since they may be present under other names.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "weft: there is no apt here; this needs your system's equivalents of: $*" >&2
        return
    fi

    local package missing=()
    for package in "$@"; do
        if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -x installed >/dev/null; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "weft: installing ${missing[*]}" >&2
    # One unreachable source fails the update, yet the others may hold all that is needed.
    "${apt[@]}" update >&2 || echo "weft: going on with the package lists at hand" >&2
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

# Installs what building weft's programs takes, and any further packages given.
install_build_packages() {
    install_packages g++ cmake ninja-build python3 libeigen3-dev libboost-dev zlib1g-dev catch2 \
        libbenchmark-dev "$@"
}

# conda_environment NAME PACKAGE... prints the prefix of an environment that has the packages.
conda_environment() {
    local prefix=$builds/$1 packages=${*:2}
    if ! grep -qsxF "$packages" "$prefix/packages"; then
        command -v micromamba >/dev/null || fail "micromamba is missing: it fetches $packages"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
            "${@:2}" >&2 || fail "cannot fetch $packages"
        echo "$packages" >"$prefix/packages"
    fi
    echo "$prefix"
}

# system_includes PACKAGE... prints the flags for their folders, with their warnings silenced.
system_includes() {
    pkg-config --cflags-only-I "$@" | sed 's/-I/-isystem/g'
}

# Prints the path of the build tree with this name. CMake cannot change a tree's compiler, so each
# compiler has its own.
build_tree() {
    local compiler=${CXX:-default}
    echo "$builds/$1-${compiler//[^[:alnum:]+.-]/_}"
}

# configure TREE [CMAKE_OPTION...]
configure() {
    local tree=$1
    shift
    command -v cmake >/dev/null || fail "cmake is not installed"
    if command -v ninja >/dev/null; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    cmake -S "$root" -B "$tree" --log-level=WARNING "$@"
}

# build TREE TARGET...
build() {
    cmake --build "$1" --parallel "$jobs" --target "${@:2}"
}

# The limit turns a deadlock into a failure.
seconds_per_test=$((300 * ${WEFT_SOAK:-1}))

# run_tests TREE [CTEST_OPTION...]
run_tests() {
    ctest --parallel "$jobs" --timeout "$seconds_per_test" --output-on-failure \
        --no-tests=error --test-dir "$@"
}

# has_mpi_tests TREE says whether configuring found MPI and its launcher.
has_mpi_tests() {
    ctest --test-dir "$1" --show-only --label-regex '^mpi$' | grep 'Test *#' >/dev/null
}

# choose_from FOLDER EXTENSION [NAME...] sets the array `chosen` to the names, each of which must be
# one of the folder's NAME.EXTENSION files, or else to all of those that start with a letter.
choose_from() {
    local folder=$1 extension=$2 name all=()
    shift 2
    for name in "$root/$folder"/[a-z]*."$extension"; do
        all+=("$(basename "$name" ".$extension")")
    done
    for name in "$@"; do
        [[ " ${all[*]} " == *" $name "* ]] || fail "$folder has no $name; choose from: ${all[*]}"
    done
    chosen=("$@")
    ((${#chosen[@]} > 0)) || chosen=("${all[@]}")
}
