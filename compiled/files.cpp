#include <weft/io/csv.hpp>
#include <weft/io/idx.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>

#define WEFT_EXTERN
#include "files.inc"
