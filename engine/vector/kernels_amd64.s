#include "textflag.h"

// The kernels in AVX2. Their plain twins in kernels.go say what they compute.

#define ZERO_SUMS \
	VPXOR Y0, Y0, Y0; \
	VPXOR Y1, Y1, Y1; \
	VPXOR Y2, Y2, Y2; \
	VPXOR Y3, Y3, Y3

// FOLD_SUMS adds up the 32 floats of Y0 to Y3 into X0, in the order of fold.
#define FOLD_SUMS \
	VADDPS       Y2, Y0, Y0; \
	VADDPS       Y3, Y1, Y1; \
	VADDPS       Y1, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVHLPS     X0, X0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVSHDUP    X0, X1;     \
	VADDSS       X1, X0, X0

// FOLD_INTEGERS adds up the eight integers of Y0 into X0.
#define FOLD_INTEGERS \
	VEXTRACTI128 $1, Y0, X1;    \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0x4e, X0, X1; \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0xb1, X0, X1; \
	VPADDD       X1, X0, X0

#define ADD_PRODUCT(at, sum) \
	VMOVUPS at(SI), Y4;     \
	VMULPS  at(DI), Y4, Y4; \
	VADDPS  Y4, sum, sum

#define ADD_SQUARE(at, sum) \
	VMOVUPS at(SI), Y4;     \
	VSUBPS  at(DI), Y4, Y4; \
	VMULPS  Y4, Y4, Y4;     \
	VADDPS  Y4, sum, sum

// func dotSIMD(a, b *float32, n int) float32
TEXT ·dotSIMD(SB), NOSPLIT, $0-28
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	MOVQ n+16(FP), CX
	ZERO_SUMS

next:
	ADD_PRODUCT(0, Y0)
	ADD_PRODUCT(32, Y1)
	ADD_PRODUCT(64, Y2)
	ADD_PRODUCT(96, Y3)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $32, CX
	JNZ  next
	FOLD_SUMS
	VMOVSS X0, ret+24(FP)
	VZEROUPPER
	RET

// func squaredDistanceSIMD(a, b *float32, n int) float32
TEXT ·squaredDistanceSIMD(SB), NOSPLIT, $0-28
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DI
	MOVQ n+16(FP), CX
	ZERO_SUMS

next:
	ADD_SQUARE(0, Y0)
	ADD_SQUARE(32, Y1)
	ADD_SQUARE(64, Y2)
	ADD_SQUARE(96, Y3)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $32, CX
	JNZ  next
	FOLD_SUMS
	VMOVSS X0, ret+24(FP)
	VZEROUPPER
	RET

// func dotBytesSIMD(a, b *int8, n int) int32
TEXT ·dotBytesSIMD(SB), NOSPLIT, $0-28
	MOVQ  a+0(FP), SI
	MOVQ  b+8(FP), DI
	MOVQ  n+16(FP), CX
	VPXOR Y0, Y0, Y0

next:
	VPMOVSXBW (SI), Y1
	VPMOVSXBW (DI), Y2
	VPMADDWD  Y1, Y2, Y1
	VPADDD    Y1, Y0, Y0
	ADDQ      $16, SI
	ADDQ      $16, DI
	SUBQ      $16, CX
	JNZ       next
	FOLD_INTEGERS
	VMOVD X0, AX
	MOVL  AX, ret+24(FP)
	VZEROUPPER
	RET

// ROWS_AHEAD is how many rows before its turn a row is fetched from memory.
#define ROWS_AHEAD 6

// func compareSIMD(levels *int8, width int, rows *byte, picks *uint32, n int, out *float32, excess int32, step, share float32)
TEXT ·compareSIMD(SB), NOSPLIT, $0-60
	MOVQ     levels+0(FP), SI
	MOVQ     width+8(FP), CX
	MOVQ     rows+16(FP), R8
	MOVQ     picks+24(FP), R9
	MOVQ     n+32(FP), R10
	MOVQ     out+40(FP), DI
	MOVL     excess+48(FP), AX
	VMOVD    AX, X12
	VMOVSS   step+52(FP), X13
	VMOVSS   share+56(FP), X14
	VPCMPEQW Y11, Y11, Y11
	VPSRLW   $15, Y11, Y11      // ones
	LEAQ     8(CX), R11         // the size of a row
	LEAQ     -4(R9)(R10*4), R10 // the last pick

row:
	MOVL       (R9), BX
	IMULQ      R11, BX
	ADDQ       R8, BX
	LEAQ       (4*ROWS_AHEAD)(R9), DX
	CMPQ       DX, R10
	CMOVQHI    R10, DX
	MOVL       (DX), DX
	IMULQ      R11, DX
	ADDQ       R8, DX
	PREFETCHT0 7(DX)(CX*1)
	VPXOR      Y0, Y0, Y0
	XORQ       AX, AX

levels:
	// Four products of 127 by 63 fit in 16 bits.
	PREFETCHT0 (DX)(AX*1)
	VMOVDQU    (BX)(AX*1), Y1
	VMOVDQU    32(BX)(AX*1), Y2
	VPMADDUBSW (SI)(AX*1), Y1, Y1
	VPMADDUBSW 32(SI)(AX*1), Y2, Y2
	VPADDW     Y2, Y1, Y1
	VPMADDWD   Y11, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $64, AX
	CMPQ       AX, CX
	JB         levels

	FOLD_INTEGERS
	VPSUBD    X12, X0, X0
	VCVTDQ2PS X0, X0
	VMULSS    (BX)(CX*1), X0, X0
	VMULSS    X13, X0, X0
	VMULSS    4(BX)(CX*1), X14, X1
	VSUBSS    X1, X0, X0
	VMOVSS    X0, (DI)
	ADDQ      $4, DI
	ADDQ      $4, R9
	CMPQ      R9, R10
	JBE       row
	VZEROUPPER
	RET

// LOOK_UP gives 32 codes the sums of two lookups, for eight dimensions.
#define LOOK_UP(at, sums) \
	VMOVDQU        at(SI), Y2;      \
	VBROADCASTI128 at(BX), Y4;      \
	VBROADCASTI128 (at+16)(BX), Y5; \
	VPSRLW         $4, Y2, Y3;      \
	VPAND          Y11, Y2, Y2;     \
	VPAND          Y11, Y3, Y3;     \
	VPSHUFB        Y2, Y4, Y2;      \
	VPSHUFB        Y3, Y5, Y3;      \
	VPADDB         Y2, Y3, sums

// BOUND turns eight sums into bounds, and adds their bits to the mask in DX.
#define BOUND(sums, slot) \
	VPMOVZXWD sums, Y2;               \
	VCVTDQ2PS Y2, Y2;                 \
	VMULPS    Y12, Y2, Y2;            \
	VADDPS    Y13, Y2, Y2;            \
	VMULPS    (4*slot)(SI), Y2, Y2;   \
	VADDPS    (128+4*slot)(SI), Y2, Y2; \
	VMOVUPS   Y2, (4*slot)(DI);       \
	VCMPPS    $0x1e, Y14, Y2, Y2;     \
	VMOVMSKPS Y2, AX;                 \
	SHLL      $slot, AX;              \
	ORL       AX, DX

// BYTES_AHEAD is how far before its turn a code is fetched from memory.
#define BYTES_AHEAD 2048

// func scanSIMD(blocks *byte, n int, lookup *byte, width int, f *scanFactors, bounds *float32, masks *uint32)
TEXT ·scanSIMD(SB), NOSPLIT, $0-56
	MOVQ         blocks+0(FP), SI
	MOVQ         n+8(FP), R8
	MOVQ         f+32(FP), AX
	MOVQ         bounds+40(FP), DI
	MOVQ         masks+48(FP), R9
	VBROADCASTSS 0(AX), Y12
	VBROADCASTSS 4(AX), Y13
	VBROADCASTSS 8(AX), Y14
	MOVL         $15, AX
	VMOVD        AX, X11
	VPBROADCASTB X11, Y11

block:
	MOVQ  lookup+16(FP), BX
	MOVQ  width+24(FP), CX
	VPXOR Y0, Y0, Y0 // sums of pairs of bytes, which overflow harmlessly
	VPXOR Y1, Y1, Y1 // sums of the odd bytes

dims:
	PREFETCHT0 BYTES_AHEAD(SI)
	LOOK_UP(0, Y6)
	LOOK_UP(32, Y7)
	VPADDB Y7, Y6, Y6
	VPADDW Y6, Y0, Y0
	VPSRLW $8, Y6, Y6
	VPADDW Y6, Y1, Y1
	ADDQ   $64, SI
	ADDQ   $64, BX
	SUBQ   $16, CX
	JNZ    dims

	PREFETCHT0   BYTES_AHEAD(SI)
	PREFETCHT0   (BYTES_AHEAD+64)(SI)
	PREFETCHT0   (BYTES_AHEAD+128)(SI)
	PREFETCHT0   (BYTES_AHEAD+192)(SI)
	PREFETCHT0   (BYTES_AHEAD+256)(SI)
	PREFETCHT0   (BYTES_AHEAD+320)(SI)
	VPSLLW       $8, Y1, Y2
	VPSUBW       Y2, Y0, Y0 // sums of the even bytes
	VEXTRACTI128 $1, Y0, X6
	VEXTRACTI128 $1, Y1, X7
	XORL         DX, DX
	BOUND(X0, 0)
	BOUND(X6, 8)
	BOUND(X1, 16)
	BOUND(X7, 24)
	MOVL DX, (R9)
	ADDQ $4, R9
	ADDQ $128, DI
	ADDQ $384, SI
	DECQ R8
	JNZ  block
	VZEROUPPER
	RET

// func prefetchSIMD(data *byte, n int)
TEXT ·prefetchSIMD(SB), NOSPLIT, $0-16
	MOVQ data+0(FP), SI
	MOVQ n+8(FP), CX

next:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JG         next
	RET
