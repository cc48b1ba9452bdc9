#include "textflag.h"

// In all of these, n is a positive multiple of 4.

// func summarizeAVX2(lanes *[4][4]int64, src *int64, n int)
TEXT ·summarizeAVX2(SB), NOSPLIT, $0-24
	MOVQ lanes+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	VMOVDQU (SI), Y0 // least
	VMOVDQU (SI), Y1 // greatest
	VPXOR Y2, Y2, Y2 // sum of lower halves
	VPXOR Y3, Y3, Y3 // sum of upper halves
	VPCMPEQQ Y8, Y8, Y8
	VPSLLQ $63, Y8, Y9 // the sign
	VPSRLQ $32, Y8, Y8 // the lower half

loop:
	VMOVDQU (SI), Y4
	VPCMPGTQ Y4, Y0, Y5
	VBLENDVPD Y5, Y4, Y0, Y0
	VPCMPGTQ Y1, Y4, Y6
	VBLENDVPD Y6, Y4, Y1, Y1
	VPAND Y8, Y4, Y5
	VPADDQ Y5, Y2, Y2
	VPXOR Y9, Y4, Y6
	VPSRLQ $32, Y6, Y6
	VPADDQ Y6, Y3, Y3
	ADDQ $32, SI
	SUBQ $4, CX
	JNZ loop
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VZEROUPPER
	RET

// FLIP encodes or decodes the float64 values in Y2. Y7 must be zero.
#define FLIP \
	VPCMPGTQ Y2, Y7, Y3; \
	VPSRLQ $1, Y3, Y3; \
	VPXOR Y3, Y2, Y2

// func sumDoublesAVX2(rounded, lost *[4]float64, src *int64, n int)
TEXT ·sumDoublesAVX2(SB), NOSPLIT, $0-32
	MOVQ src+16(FP), SI
	MOVQ n+24(FP), CX
	VPXOR Y0, Y0, Y0 // rounded
	VPXOR Y1, Y1, Y1 // lost
	VPXOR Y7, Y7, Y7

loop:
	VMOVDQU (SI), Y2
	FLIP
	// Knuth's two-sum:
	VADDPD Y2, Y0, Y3 // sum
	VSUBPD Y0, Y3, Y4 // taken = sum - rounded
	VSUBPD Y4, Y3, Y5
	VSUBPD Y5, Y0, Y5 // rounded - (sum - taken)
	VSUBPD Y4, Y2, Y4 // x - taken
	VADDPD Y4, Y5, Y5
	VADDPD Y5, Y1, Y1
	VMOVAPD Y3, Y0
	ADDQ $32, SI
	SUBQ $4, CX
	JNZ loop
	MOVQ rounded+0(FP), DI
	VMOVUPD Y0, (DI)
	MOVQ lost+8(FP), DI
	VMOVUPD Y1, (DI)
	VZEROUPPER
	RET

// func widenFloatsAVX2(numbers *int64, n int)
TEXT ·widenFloatsAVX2(SB), NOSPLIT, $0-16
	MOVQ numbers+0(FP), SI
	MOVQ n+8(FP), CX
	VPXOR Y7, Y7, Y7

loop:
	VMOVUPS (SI), X2
	VSHUFPS $0x88, 16(SI), X2, X2 // the lower half of each
	VPSRAD $31, X2, X3
	VPSRLD $1, X3, X3
	VPXOR X3, X2, X2
	VCVTPS2PD X2, Y2
	FLIP
	VMOVDQU Y2, (SI)
	ADDQ $32, SI
	SUBQ $4, CX
	JNZ loop
	VZEROUPPER
	RET
