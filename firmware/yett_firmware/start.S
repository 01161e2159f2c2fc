    .section .text.start, "ax"
    .global _start
_start:
    la sp, _stack_top
    la t0, trap
    csrw mtvec, t0
    la t0, _bss_start
    la t1, _bss_end
1:  bgeu t0, t1, 2f
    sw zero, 0(t0)
    addi t0, t0, 4
    j 1b
2:  j main

    .balign 4
trap:
    csrr a0, mepc
    j fault
