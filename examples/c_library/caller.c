/* A C program that uses the library, and knows nothing of weft. */

#include <math.h>
#include <stdio.h>

#include "spiral.h"

enum { count = 60, room = SPIRAL_MAX_POINTS + 1 };

int main(void) {
    float points[2 * room] = {0};
    int arms[room];
    for (int i = 0; i < count; ++i) {
        const double radius = 0.2 + 0.0131 * i;
        const double angle = 5 * radius + 2.0944 * (i % 3);
        points[2 * i] = (float)(radius * cos(angle));
        points[2 * i + 1] = (float)(radius * sin(angle));
    }

    struct SpiralModel* model = spiral_open();
    if (model == NULL || spiral_classify(model, points, count, arms) != 0) return 1;
    int right = 0;
    for (int i = 0; i < count; ++i) right += arms[i] == i % 3;
    printf("%d of %d new points are on the right arm\n", right, count);
    printf("%d points at once give %d\n", room, spiral_classify(model, points, room, arms));
    spiral_close(model);
    return 0;
}
