# shellcheck shell=bash disable=SC2034
# Debian's packages for building and running weft on other platforms.

windows_packages=(g++-mingw-w64-x86-64-posix wine wine64)
wasm_packages=(clang-19 lld-19 wasi-libc libc++-19-dev-wasm32 libc++abi-19-dev-wasm32
    libclang-rt-19-dev-wasm32 nodejs)
cortex_m4_packages=(gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib libnewlib-arm-none-eabi
    qemu-system-arm)
