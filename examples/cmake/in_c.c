#include <stdio.h>

#include "delay.h"

int main(int argc, char** argv) {
    delay_state net;
    delay_init(&net);
    for (const char* bit = argc > 1 ? argv[1] : ""; *bit != '\0'; ++bit) {
        const delay_input inputs[delay_INPUTS] = {*bit == '1'};
        if (delay_step(&net, inputs) != SATLIN_RUNNING) return 1;
        printf("%d", (int)net.x.y);
    }
    printf("\n");
    return 0;
}
