// Reading and writing files of data. One file, since every file pays for Eigen and Catch2 again.

#include "files/csv_dialects.hpp"
#include "files/csv_numbers.hpp"
#include "files/csv_properties.hpp"
#include "files/csv_rows.hpp"
#include "files/csv_totals.hpp"
#include "files/idx.hpp"
#include "files/npy.hpp"
#include "files/npz.hpp"
