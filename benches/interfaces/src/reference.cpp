// What a C++ caller does: typed buffers of rank 3 over the benchmark's memory.
#include <cstdint>
#include <cstring>

#include "HalideBuffer.h"

namespace {

struct Dim {
    int32_t min, extent, stride;
};

template<typename T>
Halide::Runtime::Buffer<T, 3> wrap(T *origin, const Dim *dims) {
    halide_dimension_t shape[3];
    for (int d = 0; d < 3; d++) {
        shape[d] = {dims[d].min, dims[d].extent, dims[d].stride};
    }
    return Halide::Runtime::Buffer<T, 3>(origin, 3, shape);
}

// Copies `repeats` times, or with no source fills with 7. The buffers are built once.
template<typename T>
void write(const void *src, const Dim *src_dims, void *dst, const Dim *dst_dims, size_t repeats) {
    auto target = wrap(static_cast<T *>(dst), dst_dims);
    if (src == nullptr) {
        while (repeats--) target.fill(T(7));
        return;
    }
    auto source = wrap(static_cast<const T *>(src), src_dims);
    while (repeats--) target.copy_from(source);
}

}  // namespace

extern "C" void reference_write(const void *src, const Dim *src_dims, void *dst, const Dim *dst_dims,
                                size_t element_size, size_t repeats) {
    auto typed = element_size == 1 ? write<uint8_t> : element_size == 2 ? write<uint16_t> : write<float>;
    typed(src, src_dims, dst, dst_dims, repeats);
}
