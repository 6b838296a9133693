// The C twin of worker.rs, which describes the protocol.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "HalideRuntime.h"

typedef int pipeline_t(halide_buffer_t *input, halide_buffer_t *output);

static pipeline_t *pipeline;
static const char *name;
static int width, height, channels, batch, pause_us;
static double deadline;

static int gpu_call(pipeline_t *stage, halide_buffer_t *input, halide_buffer_t *output) {
    input->flags = halide_buffer_flag_host_dirty;
    return stage(input, output) || halide_copy_to_host(NULL, output) ||
           halide_device_free(NULL, input) || halide_device_free(NULL, output);
}

// Keeps its device memory from the first frame on.
static int gpu_chain(pipeline_t *stage, halide_buffer_t *input, halide_buffer_t *output) {
    static halide_buffer_t first, last, middle;
    if (!first.host) {
        first = *input, last = middle = *output;
        middle.host = malloc((size_t)width * height * channels);  // Never touched.
    }
    first.dim = last.dim = middle.dim = input->dim;
    first.flags = halide_buffer_flag_host_dirty;
    return stage(&first, &last) || stage(&last, &middle) || stage(&middle, &last) ||
           halide_copy_to_host(NULL, &last);
}

#define CASE(NAME, CALL)                                                     \
    static int call_##NAME(halide_buffer_t *input, halide_buffer_t *output) { \
        return CALL;                                                         \
    }                                                                        \
    __attribute__((constructor)) static void choose_##NAME(int count, char **arguments) { \
        if (count > 1 && !strcmp(arguments[1], #NAME)) pipeline = call_##NAME; \
    }
#include "cases.h"

enum { MOST_SAMPLES = 2000, MOST_CALLERS = 64 };

typedef struct {
    uint8_t *input, *output;
    int count;
    double samples[MOST_SAMPLES];
    pthread_t thread;
} caller_t;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static inline halide_buffer_t describe(uint8_t *host, int rank, halide_dimension_t *dims) {
    return (halide_buffer_t){.host = host, .type = {halide_type_uint, 8, 1}, .dimensions = rank, .dim = dims};
}

static inline int call(caller_t *caller) {
    halide_dimension_t from[] = {{0, width, 1, 0}, {0, height, width, 0}, {0, channels, width * height, 0}};
    halide_dimension_t to[] = {from[0], from[1], from[2]};
    halide_buffer_t input = describe(caller->input, 3, from), output = describe(caller->output, 3, to);
    return pipeline(&input, &output);
}

static inline int call_minimal(caller_t *caller) {
    halide_dimension_t from[] = {{0, width, 1, 0}, {0, height, width, 0}};
    halide_dimension_t to[] = {from[0], from[1]};
    halide_buffer_t input = describe(caller->input, 2, from), output = describe(caller->output, 2, to);
    return c_minimal(&input, 3, &output);
}

static void *sample(void *argument) {
    caller_t *caller = argument;
    caller->count = 0;
    do {
        if (pause_us) nanosleep(&(struct timespec){0, pause_us * 1000L}, NULL);
        double start = now();
        for (int i = 0; i < batch; i++) {
            if (pipeline ? call(caller) : call_minimal(caller)) exit(1);
        }
        caller->samples[caller->count++] = (now() - start) / batch;
    } while (caller->count < MOST_SAMPLES && now() < deadline);
    return NULL;
}

int main(int count, char **arguments) {
    static caller_t callers[MOST_CALLERS];
    if (count != 9) return 2;
    name = arguments[1];
    width = atoi(arguments[2]), height = atoi(arguments[3]), channels = atoi(arguments[4]);
    int caller_count = atoi(arguments[5]);
    batch = atoi(arguments[6]), pause_us = atoi(arguments[7]);
    if (caller_count > MOST_CALLERS || (!pipeline && strcmp(name, "minimal"))) return 2;

    size_t size = (size_t)width * height * channels, padded = (size + 127) / 128 * 128;
    for (int k = 0; k < caller_count; k++) {
        callers[k].input = aligned_alloc(128, padded);
        callers[k].output = aligned_alloc(128, padded);
        for (size_t i = 0; i < size; i++) {
            callers[k].input[i] = i % width / 5 + i / width / 3 + ((uint32_t)i * 2654435761u >> 27);
        }
    }

    for (int milliseconds; scanf("%d", &milliseconds) == 1;) {
        deadline = now() + milliseconds * 1e6;
        for (int k = 1; k < caller_count; k++) pthread_create(&callers[k].thread, NULL, sample, &callers[k]);
        sample(&callers[0]);
        for (int k = 1; k < caller_count; k++) pthread_join(callers[k].thread, NULL);
        for (int k = 0; k < caller_count; k++) {
            for (int i = 0; i < callers[k].count; i++) printf("%.2f ", callers[k].samples[i]);
        }
        puts("");
        fflush(stdout);
    }
    for (int k = 0; k < caller_count; k++) fwrite(callers[k].output, 1, size, stdout);
}
