/* What every net that satlin emits as C has in common. C99, with no heap and no floating point. */
#ifndef SATLIN_NET_H
#define SATLIN_NET_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    SATLIN_RUNNING,
    SATLIN_HALTED,
    /* A stack or neuron is full. The tick was not taken, and none will be until a reset. */
    SATLIN_OUT_OF_SPACE,
    /* An input is outside the range that the widths were proved for. The tick was not taken. */
    SATLIN_BAD_INPUT,
    /* The tick would have divided by zero. It was not taken, and none will be until a reset. */
    SATLIN_ZERO_DENOMINATOR,
    /* The guarantee holds for no more ticks. This one was not taken, and none will be until a
       reset. */
    SATLIN_PAST_HORIZON
} satlin_status;

#endif
