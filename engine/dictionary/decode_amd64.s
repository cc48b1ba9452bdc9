#include "go_asm.h"
#include "textflag.h"

// func decodeCodes(dst, codes, entries, text []byte) (end, read int)
TEXT ·decodeCodes(SB), NOSPLIT, $0-112
	MOVQ dst_base+0(FP), DI
	MOVQ dst_cap+16(FP), R8
	LEAQ -const_padding(DI)(R8*1), R8 // the last place that has room for any phrase
	ADDQ dst_len+8(FP), DI
	MOVQ codes_base+24(FP), SI
	MOVQ codes_len+32(FP), R9
	LEAQ -1(SI)(R9*1), R9
	MOVQ entries_base+48(FP), R10
	MOVQ entries_len+56(FP), R11
	SHRQ $2, R11
	MOVQ text_base+72(FP), R12
	MOVQ text_len+80(FP), R13
	SUBQ $const_padding, R13          // the last start of a phrase
	PCALIGN $64

next:
	CMPQ    SI, R9
	JGE     stop
	CMPQ    DI, R8
	JGT     stop
	MOVWLZX (SI), AX
	CMPQ    AX, R11
	JGE     stop
	MOVL    (R10)(AX*4), BX
	MOVBLZX BX, CX                    // the length
	SHRL    $8, BX                    // the start
	CMPQ    BX, R13
	JGT     stop
	MOVOU   (R12)(BX*1), X0
	MOVOU   X0, (DI)
	ADDQ    $2, SI
	CMPL    CX, $16
	JGT     long
	ADDQ    CX, DI
	JMP     next

long:
	ADDQ R12, BX
	MOVL $16, DX

longWords:
	MOVOU (BX)(DX*1), X0
	MOVOU 16(BX)(DX*1), X1
	MOVOU 32(BX)(DX*1), X2
	MOVOU X0, (DI)(DX*1)
	MOVOU X1, 16(DI)(DX*1)
	MOVOU X2, 32(DI)(DX*1)
	ADDL  $48, DX                     // five rounds end at the padding's length
	CMPL  DX, CX
	JLT   longWords
	ADDQ  CX, DI
	JMP   next

stop:
	SUBQ dst_base+0(FP), DI
	SUBQ codes_base+24(FP), SI
	MOVQ DI, end+96(FP)
	MOVQ SI, read+104(FP)
	RET
