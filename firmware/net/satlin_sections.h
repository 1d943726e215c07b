/* A filter's sections in parallel on 16-bit samples, for a Cortex-M4, in the C that satlin emits.
 *
 * The loop walks a frame of words in RAM, so one instruction loads a section's weights and states:
 *
 *     the output     the sample's weight, and the sum's low and high word
 *     each section   the first state's low word, high word and three weights; the output's two
 *                    weights; the two states; and if it is coupled, the second state's five words
 *     the end        the way from an input to its output, the inputs' end, and the frame itself
 *
 * A sum's high word is its result. The sample and the states are shifted up by a `lift` so that
 * their weights then fit 32 bits. The time does not depend on the data. */
#ifndef SATLIN_SECTIONS_H
#define SATLIN_SECTIONS_H

#include "satlin_net.h"

#ifdef SATLIN_ARMV7EM

static inline void satlin_frame_end(int32_t* frame, size_t words, const int16_t* in, int16_t* out,
                                    size_t count) {
    frame[words] = (int32_t)((uintptr_t)out - (uintptr_t)(in + 1));
    frame[words + 1] = (int32_t)(uintptr_t)(in + count);
    frame[words + 2] = (int32_t)(uintptr_t)frame;
}

/* clang-format off */
#define SATLIN_STATE(result, lift)                                          \
    "smlal r0, r1, r2, r11; smlal r0, r1, r3, r7; smlal r0, r1, r4, r8\n"   \
    "lsl " result ", r1, #" #lift "\n"
#define SATLIN_SECTION(lift)                                                \
    "ldmia r12!, {r0-r8}\n"                                                 \
    "smlal r9, r10, r5, r7; smlal r9, r10, r6, r8\n" SATLIN_STATE("r5", lift)
#define SATLIN_DIRECT(lift) SATLIN_SECTION(lift) "strd r5, r7, [r12, #-8]\n"
#define SATLIN_COUPLED(lift)                                                \
    SATLIN_SECTION(lift)                                                    \
    "ldmia r12!, {r0-r4}\n" SATLIN_STATE("r6", lift) "strd r5, r6, [r12, #-28]\n"

/* Takes at least one sample, and returns whether any output was saturated, which the Q flag tells.
 * The last output's high word replaces the first word of the frame. */
#define SATLIN_SECTIONS(name, lift, shift, sections)                                        \
    __attribute__((naked, noinline)) static uint32_t name(                                  \
        __attribute__((unused)) int32_t* frame, __attribute__((unused)) const int16_t* in) {\
        __asm__(".syntax unified\n"                                                         \
                "push {r4-r11, lr}\n"                                                       \
                "mov r12, r0; mov lr, r1\n"                                                 \
                "movs r0, #0; msr APSR_nzcvq, r0\n"                                         \
                "1: ldmia r12!, {r0, r9, r10}\n"                                            \
                "ldrsh r11, [lr], #2; lsl r11, r11, #" #lift "\n"                           \
                "smlal r9, r10, r0, r11\n"                                                  \
                sections                                                                    \
                "ldmia r12, {r0, r1, r12}\n"                                                \
                ".if " #shift "\n"                                                          \
                "ssat r2, #16, r10, asr #" #shift "\n"                                      \
                ".else\n"                                                                   \
                "ssat r2, #16, r10\n"                                                       \
                ".endif\n"                                                                  \
                "strh r2, [lr, r0]\n"                                                       \
                "cmp lr, r1; bne 1b\n"                                                      \
                "str r10, [r12]\n"                                                          \
                "mrs r0, APSR; ubfx r0, r0, #27, #1\n"                                      \
                "pop {r4-r11, pc}\n");                                                      \
    }
/* clang-format on */

#endif

#endif
