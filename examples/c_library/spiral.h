/* Tells which of a spiral's three arms some points lie on. */
#ifndef SPIRAL_H
#define SPIRAL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The most points in one call. */
#define SPIRAL_MAX_POINTS 64

/* One thread at a time uses a model. */
struct SpiralModel;

/* Allocates a model, or gives null. */
struct SpiralModel* spiral_open(void);
void spiral_close(struct SpiralModel* model);

/* Reads `count` pairs (x, y), and writes the arm of each. Gives 0, or -1 for too many points. It
   takes no lock and allocates nothing. */
int spiral_classify(struct SpiralModel* model, const float* points, size_t count, int* arms);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
