#include <weft/runtime/session.hpp>

#define WEFT_EXTERN
#include "runtime.inc"
