# shellcheck shell=bash disable=SC2154  # `builds` and `fail` come from common.sh.
# The Python environments of the ONNX importer's checks.

# The counts in docs/onnx.md are those of this version's test cases.
onnx_package=onnx=1.20

# conda_environment NAME PACKAGE... prints the prefix of an environment that has the packages.
conda_environment() {
    local prefix=$builds/$1
    if [[ ! -x $prefix/bin/python ]]; then
        command -v micromamba >/dev/null || fail "micromamba is missing: it fetches ${*:2}"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
            python=3.12 "${@:2}" >&2 || fail "cannot fetch ${*:2}"
    fi
    echo "$prefix"
}

# With a mypy that is recent enough for the types of onnx and NumPy.
onnx_environment() {
    conda_environment onnx "$onnx_package" mypy=1.20
}
