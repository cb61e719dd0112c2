// Normalisation, attention, dropout and embeddings, against Keras and finite differences.

#include "layers/attention.hpp"
#include "layers/dropout.hpp"
#include "layers/embedding.hpp"
#include "layers/llama.hpp"
#include "layers/normalization.hpp"
#include "layers/tiled_attention.hpp"
