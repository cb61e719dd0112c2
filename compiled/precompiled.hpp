#pragma once

// What weft::compiled puts in front of every source file of a target: all of weft, and the promise
// that the templates in these lists are instantiated elsewhere. Each list has a source file of the
// same name, which keeps that promise.

#include <weft/weft.hpp>

#define WEFT_EXTERN extern
#include "files.inc"
#include "kernels.inc"
#include "runtime.inc"
#include "training.inc"
#undef WEFT_EXTERN
