/* An RP2040's second stage of boot: the first 256 bytes of its flash. The ROM checks them, copies
   them to RAM and runs them there. They map the flash into memory, and enter the image after them. */
    .syntax unified
    .thumb

    .equ SSI, 0x18000000
    .equ CONTROL, SSI + 0x00
    .equ FRAMES_LESS_ONE, SSI + 0x04
    .equ ENABLE, SSI + 0x08
    .equ DIVIDER, SSI + 0x14
    .equ COMMAND, SSI + 0xF4
    .equ VECTOR_TABLE_OFFSET, 0xE000ED08
    .equ VECTORS, 0x10000100

    .section .boot, "ax"
    adr r0, writes
    adr r3, writes_end
1:  ldmia r0!, {r1, r2}
    str r2, [r1]
    cmp r0, r3
    bne 1b
    /* The last value was the vectors' address. They begin with the stack and the entry. */
    ldmia r2!, {r0, r1}
    mov sp, r0
    bx r1

    .balign 4, 0
writes:
    .word ENABLE, 0
    /* 31.25 MHz once the core is at full speed. The flash allows 50 MHz for this command. */
    .word DIVIDER, 4
    /* Frames of 32 bits on one wire, each read after a command and an address. */
    .word CONTROL, (31 << 16) | (3 << 8)
    .word FRAMES_LESS_ONE, 0
    /* The plain read, 03h, which every flash has: 8 bits of command and 24 of address. */
    .word COMMAND, (0x03 << 24) | (2 << 8) | (6 << 2)
    .word ENABLE, 1
    .word VECTOR_TABLE_OFFSET, VECTORS
writes_end:

    /* The CRC-32/MPEG-2 of the bytes above. If they change, the emulator gives the new value. */
    .org 252, 0
    .word 0x8CB85647
