/* Start-up for any Cortex-M: the vector table, and the masking of interrupts. */
    .syntax unified
    .thumb

    .section .vectors, "a"
    .word satlin_stack_top
    .word satlin_reset
    .word fault, fault
#ifdef __ARM_ARCH_6M__
    /* These are reserved. By their zeros a micro:bit v2 knows an image for a v1, and refuses it. */
    .word 0, 0, 0
#else
    .word fault, fault, fault
#endif
    .word 0, 0, 0, 0, fault, fault, 0, fault, fault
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
