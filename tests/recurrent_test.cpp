// LSTM and GRU layers, and the orthogonal initializer.

#include "recurrent/activations.hpp"
#include "recurrent/keras.hpp"
#include "recurrent/layers.hpp"
#include "recurrent/single_sequence.hpp"
#include "recurrent/streaming.hpp"
