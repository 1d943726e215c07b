/* Start-up for any Cortex-M: the vector table, and the masking of interrupts. */
    .syntax unified
    .thumb

    .section .vectors, "a"
    .word satlin_stack_top
    .word satlin_reset
    .rept 14
    .word fault
    .endr
    .rept 32
    .word satlin_interrupt
    .endr

    .text
    .global satlin_reset, satlin_mask_interrupts, satlin_unmask_interrupts

    .thumb_func
satlin_reset:
    cpsid i
    bl satlin_start

    .thumb_func
fault:
    b fault

    .thumb_func
satlin_mask_interrupts:
    cpsid i
    bx lr

    .thumb_func
satlin_unmask_interrupts:
    cpsie i
    bx lr
