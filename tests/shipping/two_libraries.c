/* Both libraries of docs/shipping.md in one process, and what they refuse. Prints each fault. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "digits.h"
#include "line.h"

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s\n", __LINE__, #condition))
#define SAYS(model, text) CHECK(strstr(line_message(model), text) != NULL)

static int is_near(const void* data, int index, float wanted) {
    const float error = ((const float*)data)[index] - wanted;
    return error < 1e-3F && error > -1e-3F;
}

/* The bytes are gone before the model runs. */
static weft_status load_from_memory(line_model* model, const char* path, size_t missing) {
    enum { room = 1 << 16 };
    char* const bytes = malloc(room);
    FILE* const file = fopen(path, "rb");
    const weft_status status = line_load(model, bytes, fread(bytes, 1, room, file) - missing);
    fclose(file);
    memset(bytes, 0xff, room);
    free(bytes);
    return status;
}

static void check_line(line_model* model) {
    const float xs[] = {2, 10};
    const weft_tensor good = {xs, WEFT_FLOAT32, 2, {2, 1}};
    weft_tensor in = good;
    weft_tensor out;
    CHECK(line_run(model, &in, 1, &out, 1) == WEFT_NO_WEIGHTS);
    CHECK(line_load_file(model, "absent") == WEFT_BAD_CHECKPOINT);
    SAYS(model, "\"absent\" does not exist");
    CHECK(load_from_memory(model, "line.safetensors", 0) == WEFT_OK);
    CHECK(*line_message(model) == 0);
    CHECK(load_from_memory(model, "line.safetensors", 1) == WEFT_BAD_CHECKPOINT);
    CHECK(line_load_file(model, "digits/model.safetensors") == WEFT_BAD_CHECKPOINT);
    SAYS(model, "out/kernel");

    CHECK(line_run(model, &in, 1, &out, 1) == WEFT_OK && is_near(out.data, 1, 31));
    in = out;
    CHECK(line_run(model, &in, 1, &out, 1) == WEFT_OK && is_near(out.data, 1, 94));
    CHECK(is_near(in.data, 1, 31));

    const weft_tensor bad[] = {{xs, WEFT_INT32, 2, {2, 1}},    {xs, 99, 2, {2, 1}},
                               {xs, WEFT_FLOAT32, 2, {1, 2}},  {xs, WEFT_FLOAT32, 1, {2}},
                               {xs, WEFT_FLOAT32, 7, {2, 1}},  {xs, WEFT_FLOAT32, 2, {-1, 1}},
                               {NULL, WEFT_FLOAT32, 2, {2, 1}}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; ++i)
        CHECK(line_run(model, bad + i, 1, &out, 1) == WEFT_INVALID_ARGUMENT);
    SAYS(model, "the input \"x\": float [batch, 1] was given a null pointer");
    CHECK(line_run(model, &good, 0, &out, 1) == WEFT_INVALID_ARGUMENT);
    CHECK(line_run(model, &good, 1, &out, 2) == WEFT_INVALID_ARGUMENT);
    CHECK(line_run(NULL, &good, 1, &out, 1) == WEFT_INVALID_ARGUMENT);
    CHECK(line_set_threads(model, 0) == WEFT_INVALID_ARGUMENT);
    CHECK(line_set_threads(model, 2) == WEFT_OK);
    line_reset(model);
    CHECK(line_run(model, &good, 1, &out, 1) == WEFT_OK && is_near(out.data, 0, 7));
}

static void check_digits(digits_model* model) {
    static const float images[200][64];
    weft_tensor in = digits_input(model, 0);
    weft_tensor out = digits_output(model, 0);
    CHECK(digits_input_count(model) == 1 && digits_output_count(model) == 1);
    CHECK(strcmp(digits_input_name(model, 0), "images") == 0 && !digits_input_name(model, 1));
    CHECK(in.rank == 2 && in.shape[0] == WEFT_ANY_SIZE && in.shape[1] == 64);
    CHECK(out.type == WEFT_FLOAT32 && out.shape[1] == 10 && digits_input(model, 1).rank == -1);

    /* With no pixels, the scores are the biases: 0 to 9. */
    in.data = images;
    in.shape[0] = 200;
    CHECK(digits_load_file(model, "digits/model.safetensors") == WEFT_OK);
    CHECK(digits_run(model, &in, 1, &out, 1) == WEFT_OK);
    CHECK(out.shape[0] == 200 && is_near(out.data, 1997, 7));
}

int main(void) {
    line_model* const line = line_create();
    digits_model* const digits = digits_create();
    check_line(line);
    check_digits(digits);
    line_destroy(line);
    digits_destroy(digits);
    line_destroy(NULL);
}
