// For scripts/test-musl: tells GCC's unwinder where a static program's unwind tables are.

#include <pthread.h>
#include <string.h>

extern char __GNU_EH_FRAME_HDR[] __attribute__((visibility("hidden")));

// The start of glibc's `struct dl_find_object` on x86-64.
struct found {
    unsigned long long flags;
    void *map_start, *map_end, *link_map, *eh_frame;
};

int _dl_find_object(void *address, struct found *result) {
    (void)address;
    memset(result, 0, sizeof *result);
    result->eh_frame = __GNU_EH_FRAME_HDR;
    return 0;
}

// The unwinder refers to this weakly, which would leave it out of the program.
int (*const linked_for_the_unwinder)(pthread_once_t *, void (*)(void)) = pthread_once;
