# A function with a frame pointer and no call frame information, between main and burn.
        .text
        .globl  bare_frame
        .type   bare_frame, @function
bare_frame:
        push    %rbp
        mov     %rsp, %rbp
        sub     $32, %rsp
        call    burn
        leave
        ret
        .size   bare_frame, . - bare_frame
        .section .note.GNU-stack, "", @progbits
