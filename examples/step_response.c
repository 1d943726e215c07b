/* Prints the step response of the filter that `satlin emit --to c` wrote for 16-bit samples. */
#include <stdio.h>

#include "lowpass_model.h"

int main(void) {
    static lowpass_state filter;
    int16_t samples[8] = {0, 10000, 10000, 10000, 10000, 10000, 10000, 10000};
    lowpass_init(&filter);
    if (lowpass_process_i16(&filter, samples, samples, 8) != SATLIN_RUNNING) return 1;
    for (int i = 0; i < 8; ++i) printf("%d\n", samples[i]);
    return 0;
}
