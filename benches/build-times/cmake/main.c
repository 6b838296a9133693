/* Links all four pipelines, each of which must refuse a null buffer. */
#include "HalideRuntime.h"
#include "blur.h"
#include "curve.h"
#include "fir.h"
#include "median.h"

static void ignore(void *context, const char *message) {}

int main(void) {
    halide_set_error_handler(ignore);
    return !(blur(0, 0) && curve(0, 0) && fir(0, 0) && median(0, 0));
}
