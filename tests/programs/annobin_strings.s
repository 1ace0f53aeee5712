# Functions described by annobin's string notes, which have no addresses: a value holds for the
# whole object unless it names a function.

        .macro function name
        .globl \name
        .type \name, @function
\name:  nop
        ret
        .size \name, . - \name
        .endm

        .text
        function file_level
        function own_level
        function main

        .section .annobin.notes, "MS", %progbits, 1
        .asciz "AV:4.p.1270"
        .asciz "RV:running gcc 14.2.1 20240801"
        .asciz "BV:annobin gcc 14.1.1 20240701"
        .asciz "GW:0x3d6016c strings.c:own_level"
        .asciz "GW:0x3d6056c"
        .asciz "SP:3"

        .section .note.GNU-stack, "", @progbits
