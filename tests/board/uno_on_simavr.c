/* Runs a sketch on simavr's ATmega328P, types a text on its serial port, and prints what comes back
 * until that has as many lines as asked for. Usage: uno_on_simavr SKETCH.bin TEXT LINES */
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <stdio.h>
#include <stdlib.h>

static int lines_left;

static void print_byte(avr_irq_t* irq, uint32_t byte, void* unused) {
    (void)irq, (void)unused;
    if (byte != '\r') putchar((int)byte);
    if (byte == '\n') --lines_left;
}

int main(int argc, char** argv) {
    FILE* const image = argc == 4 ? fopen(argv[1], "rb") : NULL;
    avr_t* const avr = avr_make_mcu_by_name("atmega328p");
    if (image == NULL || avr == NULL || avr_init(avr) != 0) return 2;
    avr->frequency = 16000000;
    avr->codeend = fread(avr->flash, 1, avr->flashend + 1, image);
    fclose(image);
    uint32_t no_console = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_console);
    avr_irq_t* const uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, print_byte, NULL);

    /* A byte each 2 ms, which is slow enough for the sketch's queue. */
    const char* text = argv[2];
    lines_left = atoi(argv[3]);
    for (avr_cycle_count_t next_byte = 160000; lines_left > 0;) {
        if (avr_run(avr) != cpu_Running || avr->cycle > 5 * avr->frequency) return 1;
        if (*text == 0 || avr->cycle < next_byte) continue;
        avr_raise_irq(uart + UART_IRQ_INPUT, (uint8_t)*text++);
        next_byte += 32000;
    }
    return 0;
}
