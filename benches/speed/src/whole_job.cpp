// The C++ twin of worker.rs for the jobs that make a new image, as Halide's own buffers do them.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "HalideBuffer.h"

using Image = Halide::Runtime::Buffer<uint8_t, 3>;
using Clock = std::chrono::steady_clock;
using Pipeline = int (*)(halide_buffer_t *input, halide_buffer_t *output);

static std::map<std::string, Pipeline> pipelines;

#define CASE(NAME, CALL) \
    static Pipeline added_##NAME = pipelines[#NAME] = [](halide_buffer_t *input, halide_buffer_t *output) { return CALL; };
#include "cpu_cases.h"

static Image from_planar(Pipeline pipeline, Image input) {
    Image output(input.width(), input.height(), input.channels());
    if (pipeline(input, output)) exit(1);
    return output;
}

static Image from_interleaved(Pipeline pipeline, const Image &input) {
    Image planes = from_planar(pipeline, input.copy_to_planar());
    return planes.copy_to_interleaved();
}

int main(int count, char **arguments) {
    if (count != 9) return 2;
    Pipeline pipeline = pipelines.at(arguments[1]);
    int width = atoi(arguments[2]), height = atoi(arguments[3]), channels = atoi(arguments[4]);
    bool is_planar = std::string(arguments[8]) == "Realize";

    Image input = is_planar ? Image(width, height, channels) : Image::make_interleaved(width, height, channels);
    Image output;
    for (size_t i = 0; i < input.size_in_bytes(); i++) {
        input.data()[i] = i % width / 5 + i / width / 3 + (uint32_t(i) * 2654435761u >> 27);
    }

    for (int milliseconds; scanf("%d", &milliseconds) == 1;) {
        auto deadline = Clock::now() + std::chrono::milliseconds(milliseconds);
        do {
            auto start = Clock::now();
            output = Image();
            output = is_planar ? from_planar(pipeline, input) : from_interleaved(pipeline, input);
            printf("%.2f ", std::chrono::duration<double, std::nano>(Clock::now() - start).count());
        } while (Clock::now() < deadline);
        puts("");
        fflush(stdout);
    }
    fwrite(output.data(), 1, output.size_in_bytes(), stdout);
}
