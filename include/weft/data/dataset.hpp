#pragma once

// Datasets, with all their sources and stages.

#include <weft/data/pipeline.hpp>
#include <weft/data/shared_pass.hpp>
#include <weft/data/sources/files.hpp>
#include <weft/data/sources/generator.hpp>
#include <weft/data/sources/queue.hpp>
#include <weft/data/sources/range.hpp>
#include <weft/data/sources/tensor_slices.hpp>
#include <weft/data/sources/zip.hpp>
