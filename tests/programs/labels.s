# Symbols that compete for the same code.
        .text
        .globl  main
        .type   main, @function
main:   nop
        .hidden .annobin_main.c
.annobin_main.c:
        nop
        .globl  internal_marker
        .internal internal_marker
internal_marker:
        nop
        ret
        .size   main, . - main

        .globl  __measure_impl, measuref32x, measuref64
        .weak   measure
        .irp    name, __measure_impl, measuref32x, measure, measuref64
        .type   \name, @function
        .size   \name, 2
\name:
        .endr
        nop
        ret

        .hidden .annobin_end
.annobin_end:
        nop
        nop
        .section .note.GNU-stack, "", @progbits
