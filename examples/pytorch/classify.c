// Reads one digit with the C that satlin emits for digits.onnx. docs/onnx.md has the commands.
#include <stdio.h>

#include "digits_model.h"

// A 0, from the UCI optical digits set (Alpaydin and Kaynak).
// clang-format off
static const double pixels[8 * digits_INPUTS] = {
    0, 0, 0, 0.875, 0.75, 0.0625, 0, 0,
    0, 0, 0.25, 0.9375, 0.4375, 0.625, 0, 0,
    0, 0.125, 1, 0.9375, 0.3125, 0.75, 0.125, 0,
    0, 0.4375, 1, 0, 0, 0.6875, 0.3125, 0,
    0, 0.3125, 0.75, 0, 0, 0.75, 0.25, 0,
    0, 0.0625, 0.9375, 0, 0, 0.875, 0.125, 0,
    0, 0, 0.5625, 0.375, 0.4375, 0.9375, 0, 0,
    0, 0, 0.0625, 0.8125, 1, 0.5, 0, 0,
};
// clang-format on

int main(void) {
    static digits_state net;
    double scores[digits_OUTPUTS];
    if (digits_predict(&net, pixels, 8, scores) != SATLIN_RUNNING) return 1;

    int best = 0;
    for (int i = 1; i < digits_OUTPUTS; ++i) {
        if (scores[i] > scores[best]) best = i;
    }
    printf("The digit is %d, with a score of %.2f.\n", best, scores[best]);
    return 0;
}
