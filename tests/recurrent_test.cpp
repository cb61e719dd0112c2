// LSTM and GRU layers, and the orthogonal initializer.

#include "recurrent/keras.hpp"
#include "recurrent/layers.hpp"
#include "recurrent/lone.hpp"
#include "recurrent/squash.hpp"
#include "recurrent/streaming.hpp"
