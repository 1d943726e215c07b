/* Start-up for any RV32 core in machine mode: the stack, traps, and the masking of interrupts. */
    .option arch, +zicsr
    .equ INTERRUPTS_ON, 0x8
    .equ EXTERNAL_INTERRUPTS, 0x800

    /* Stores or loads the registers that a called function may change. */
    .macro each_scratch_register operation
    .set offset, 0
    .irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7
    \operation \register, offset(sp)
    .set offset, offset + 4
    .endr
    .endm

    .section .vectors, "ax"
    .global satlin_reset, satlin_mask_interrupts, satlin_unmask_interrupts

satlin_reset:
    csrci mstatus, INTERRUPTS_ON
    la sp, satlin_stack_top
    la t0, trap
    csrw mtvec, t0
    li t0, EXTERNAL_INTERRUPTS
    csrw mie, t0
    call satlin_start
fault:
    j fault

    .balign 64
trap:
    addi sp, sp, -64
    each_scratch_register sw
    csrr t0, mcause
    bgez t0, fault
    call satlin_interrupt
    each_scratch_register lw
    addi sp, sp, 64
    mret

satlin_mask_interrupts:
    csrci mstatus, INTERRUPTS_ON
    ret

satlin_unmask_interrupts:
    csrsi mstatus, INTERRUPTS_ON
    ret
