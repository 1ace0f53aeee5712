# Functions described by annobin's ELF notes, as its GCC plugin lays them out. Bits 9 to 13 of
# the GOW attribute hold the optimization level.

        .macro function name
        .globl \name
        .type \name, @function
\name:  nop
        ret
        .size \name, . - \name
\name\()_end:
        .endm

        .set OPEN, 0x100
        .set FUNC, 0x101

# A note without `start` has the range of the previous note of its type.
        .macro note type, start, end, name:vararg
        .pushsection .gnu.build.attributes, "", %note
        .balign 4
        .long 2f - 1f, 4f - 3f, \type
1:      \name
2:      .balign 4
3:
        .ifnb \start
        .quad \start, \end
        .endif
4:
        .popsection
        .endm

        .macro gow_name value
        .asciz "GA*GOW"
        .long \value
        .byte 0
        .endm

        .macro region type, start, end, gow
        note \type, \start, \end, .asciz "GA$\0013p1113"
        note \type, , , .asciz "GA$\005running gcc 8.5.0 20210514"
        note \type, , , .asciz "GA$\005annobin gcc 8.4.1 20200928"
        note \type, , , gow_name \gow
        .endm

        .text
        .hidden .annobin_first.c, .annobin_first.c_end
.annobin_first.c:
        function file_level
        function own_level
        function after_own_level
.annobin_first.c_end:
        function for_size
        function for_debugging
        function fastest
        function without_notes
        function main

        region OPEN, .annobin_first.c, .annobin_first.c_end, 0x3d6056c
        region FUNC, own_level, own_level_end, 0x3d6016c
        region OPEN, for_size, for_size_end, 0x3d60d40
        region OPEN, for_debugging, for_debugging_end, 0x3d62340
        region OPEN, fastest, fastest_end, 0x3d61740
# An empty range describes nothing.
        region OPEN, file_level, file_level, 0x3d60140

        .section .note.GNU-stack, "", @progbits
