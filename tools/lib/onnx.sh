# shellcheck shell=bash disable=SC2154  # `builds` and `fail` come from common.sh.
# The Python environments of the ONNX importer's checks. The figures in docs/onnx.md are those of
# these versions.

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

# With a mypy that is recent enough for the types of onnx and NumPy.
onnx_environment() {
    conda_environment onnx onnx=1.22 mypy=2.3
}

peers_environment() {
    conda_environment onnx-peers onnx=1.20 onnxscript onnxruntime=1.24 pytorch-cpu=2.10
}
