#include "go_asm.h"
#include "textflag.h"

// func fillPrinted(source []byte, end int, template []byte, at int, printed []printedValues, doc uint32) (nextEnd, nextAt int)
//
// The markers of 64 bytes are found at once, so that no hole has to wait for the one before it.
TEXT ·fillPrinted(SB), NOSPLIT, $0-112
	MOVQ source_base+0(FP), DI
	MOVQ template_base+32(FP), SI
	MOVQ template_len+40(FP), R13
	ADDQ SI, R13                       // the template's end
	MOVQ source_len+8(FP), R8
	LEAQ -const_slotSize(DI)(R8*1), R8
	SUBQ R13, R8                       // the most that DI may be ahead of SI
	SUBQ $64, R13                      // the last place where a window may start
	ADDQ end+24(FP), DI
	ADDQ at+56(FP), SI                 // what is copied next
	MOVQ printed_base+64(FP), R9
	MOVQ printed_len+72(FP), R10
	MOVL doc+88(FP), R11
	LEAQ -64(SI), R12                  // the window
	PXOR X4, X4

window:
	ADDQ     $64, R12
	CMPQ     R12, R13
	JGT      stop                      // only if damage has made a hole of the template's end
	MOVOU    (R12), X0
	MOVOU    16(R12), X1
	MOVOU    32(R12), X2
	MOVOU    48(R12), X3
	PCMPEQB  X4, X0
	PCMPEQB  X4, X1
	PCMPEQB  X4, X2
	PCMPEQB  X4, X3
	PMOVMSKB X0, DX
	PMOVMSKB X1, AX
	PMOVMSKB X2, BX
	PMOVMSKB X3, CX
	SHLL     $16, AX
	SHLL     $16, CX
	ORL      AX, DX
	ORL      CX, BX
	SHLQ     $32, BX
	ORQ      BX, DX                    // the window's markers
	JEQ      window

marker:
	REP; BSFQ DX, AX                   // which is TZCNT, and faster, where the processor has that
	ADDQ R12, AX
	MOVQ AX, BX
	SUBQ SI, BX                        // the bytes before the marker
	XORL CX, CX

words:
	MOVOU (SI)(CX*1), X0
	MOVOU 16(SI)(CX*1), X1
	MOVOU X0, (DI)(CX*1)
	MOVOU X1, 16(DI)(CX*1)
	ADDQ  $32, CX
	CMPQ  CX, BX
	JLT   words

	ADDQ    BX, DI
	LEAQ    2(AX), SI
	MOVBLZX 1(AX), BX
	SUBQ    $const_firstHoleCode, BX
	CMPQ    BX, R10
	JCC     stop
	MOVQ    DI, AX
	SUBQ    SI, AX
	CMPQ    AX, R8
	JGT     stop
	IMUL3Q  $printedValues__size, BX, BX
	MOVL    R11, CX
	SUBL    printedValues_first(R9)(BX*1), CX
	CMPL    CX, printedValues_count(R9)(BX*1)
	JCC     stop
	SHLQ    $5, CX                     // slotSize
	ADDQ    CX, BX
	MOVBLZX printedValues_slots(R9)(BX*1), CX
	CMPL    CX, $const_slotSize
	JCC     stop
	MOVOU   (printedValues_slots+1)(R9)(BX*1), X0
	MOVOU   (printedValues_slots+16)(R9)(BX*1), X1
	MOVOU   X0, (DI)
	MOVOU   X1, 15(DI)
	ADDQ    CX, DI
	LEAQ    -1(DX), AX
	ANDQ    AX, DX
	JNE     marker
	JMP     window

stop:
	SUBQ source_base+0(FP), DI
	SUBQ template_base+32(FP), SI
	MOVQ DI, nextEnd+96(FP)
	MOVQ SI, nextAt+104(FP)
	RET
