// What a C++ program needs before and beside it, on a chip with no library.

#include <stddef.h>
#include <stdint.h>

extern "C" {

// From image.ld.
extern uint8_t satlin_data_source[], satlin_data_begin[], satlin_data_end[], satlin_bss_end[];

/// The role's main loop.
void satlin_main();

// Compilers call these two of their own accord.

void* memcpy(void* target, const void* source, size_t size) {
    for (size_t i = 0; i < size; ++i)
        static_cast<uint8_t*>(target)[i] = static_cast<const uint8_t*>(source)[i];
    return target;
}

void* memset(void* target, int byte, size_t size) {
    for (size_t i = 0; i < size; ++i) static_cast<uint8_t*>(target)[i] = byte;
    return target;
}

void satlin_start() {
    memcpy(satlin_data_begin, satlin_data_source, satlin_data_end - satlin_data_begin);
    memset(satlin_data_end, 0, satlin_bss_end - satlin_data_end);
    satlin_main();
}
}
