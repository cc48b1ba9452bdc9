#include "textflag.h"

// func lz4Sequences(dst, src []byte, read, done, readLimit, doneLimit, goal int) (nextRead, nextDone int)
//
// SI and DI stay at the start of a sequence until it is known to be of the common kind.
TEXT ·lz4Sequences(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), R8
	MOVQ src_base+24(FP), R9
	MOVQ read+48(FP), SI
	MOVQ done+56(FP), DI
	MOVQ readLimit+64(FP), R10
	MOVQ doneLimit+72(FP), R13
	MOVQ goal+80(FP), R11
	ADDQ R9, SI
	ADDQ R8, DI
	ADDQ R9, R10
	ADDQ R8, R13
	ADDQ R8, R11
	PCALIGN $64

next:
	CMPQ    SI, R10
	JGE     stop
	CMPQ    DI, R11
	JGE     stop
	MOVBLZX (SI), CX
	MOVL    CX, AX
	SHRL    $4, AX             // the literals' length
	ANDL    $15, CX            // the match's, less 4
	CMPL    AX, $15
	JEQ     longLiterals
	MOVOU   1(SI), X0
	MOVOU   X0, (DI)
	LEAQ    (SI)(AX*1), R12    // the distance is at 1(R12)

match:
	MOVWLZX 1(R12), DX
	ADDQ    DI, AX             // where the match goes
	MOVQ    AX, BX
	SUBQ    DX, BX             // where it comes from
	CMPQ    BX, R8
	JLT     stop
	CMPL    CX, $15
	JEQ     longMatch
	ADDL    $4, CX
	CMPL    DX, CX
	JLT     stop
	MOVOU   (BX), X0
	MOVWLZX 16(BX), DX
	MOVOU   X0, (AX)
	MOVW    DX, 16(AX)
	LEAQ    3(R12), SI
	LEAQ    (AX)(CX*1), DI
	JMP     next

longMatch:
	CMPL    DX, $16
	JLT     stop
	MOVBLZX 3(R12), CX
	CMPL    CX, $255
	JEQ     stop
	LEAQ    19(AX)(CX*1), CX
	CMPQ    CX, R13
	JGE     stop
	LEAQ    4(R12), SI
	MOVQ    CX, DI

matchWords:
	MOVOU (BX), X0
	MOVOU X0, (AX)
	MOVOU 16(BX), X0
	MOVOU X0, 16(AX)
	MOVOU 32(BX), X0
	MOVOU X0, 32(AX)
	ADDQ  $48, BX
	ADDQ  $48, AX
	CMPQ  AX, DI
	JLT   matchWords
	JMP   next

longLiterals:
	MOVBLZX 1(SI), DX
	CMPL    DX, $255
	JEQ     stop
	ADDL    DX, AX
	LEAQ    1(SI)(AX*1), R12
	CMPQ    R12, R10
	JGE     stop
	LEAQ    (DI)(AX*1), DX
	CMPQ    DX, R13
	JGE     stop
	XORL    DX, DX

literalWords:
	MOVOU 2(SI)(DX*1), X0
	MOVOU 18(SI)(DX*1), X1
	MOVOU X0, (DI)(DX*1)
	MOVOU X1, 16(DI)(DX*1)
	ADDL  $32, DX
	CMPL  DX, AX
	JLT   literalWords
	JMP   match

stop:
	SUBQ R9, SI
	SUBQ R8, DI
	MOVQ SI, nextRead+88(FP)
	MOVQ DI, nextDone+96(FP)
	RET
