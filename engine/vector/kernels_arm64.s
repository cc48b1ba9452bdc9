#include "textflag.h"

// The kernels in NEON. Their plain twins in kernels.go say what they compute.

// Go's assembler lacks these instructions. They take the numbers of registers, the destination last.
#define ENCODE(op, m, n, d) WORD $(op | ((m)<<16) | ((n)<<5) | (d))
#define FADD_4S(m, n, d) ENCODE(0x4e20d400, m, n, d)
#define FSUB_4S(m, n, d) ENCODE(0x4ea0d400, m, n, d)
#define FMUL_4S(m, n, d) ENCODE(0x6e20dc00, m, n, d)
#define FCMGT_4S(m, n, d) ENCODE(0x6ea0e400, m, n, d)
#define FADDP_2S(n, d) ENCODE(0x7e30d800, 0, n, d)
#define UCVTF_4S(n, d) ENCODE(0x6e21d800, 0, n, d)
#define SMULL_8B(m, n, d) ENCODE(0x0e20c000, m, n, d)
#define SMULL2_16B(m, n, d) ENCODE(0x4e20c000, m, n, d)
#define SMLAL_8B(m, n, d) ENCODE(0x0e208000, m, n, d)
#define SMLAL2_16B(m, n, d) ENCODE(0x4e208000, m, n, d)
#define SADALP_8H(n, d) ENCODE(0x4e606800, 0, n, d)

#define ZERO(v) VEOR v.B16, v.B16, v.B16

#define ZERO_SUMS \
	ZERO(V0); ZERO(V1); ZERO(V2); ZERO(V3); \
	ZERO(V4); ZERO(V5); ZERO(V6); ZERO(V7)

// LOAD_PAIR loads 16 floats of each vector, into V16 to V19 and V20 to V23.
#define LOAD_PAIR \
	VLD1.P 64(R0), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD1.P 64(R1), [V20.S4, V21.S4, V22.S4, V23.S4]

#define ADD_PRODUCT(i, sum) \
	FMUL_4S(20+i, 16+i, 16+i); \
	FADD_4S(16+i, sum, sum)

#define ADD_SQUARE(i, sum) \
	FSUB_4S(20+i, 16+i, 16+i); \
	FMUL_4S(16+i, 16+i, 16+i); \
	FADD_4S(16+i, sum, sum)

// FOLD_SUMS adds up the 32 floats of V0 to V7 into F0, in the order of fold.
#define FOLD_SUMS \
	FADD_4S(4, 0, 0); FADD_4S(5, 1, 1); FADD_4S(6, 2, 2); FADD_4S(7, 3, 3); \
	FADD_4S(2, 0, 0); FADD_4S(3, 1, 1);                                     \
	FADD_4S(1, 0, 0);                                                       \
	VEXT $8, V0.B16, V0.B16, V1.B16;                                        \
	FADD_4S(1, 0, 0);                                                       \
	FADDP_2S(0, 0)

// func dotSIMD(a, b *float32, n int) float32
TEXT ·dotSIMD(SB), NOSPLIT, $0-28
	MOVD a+0(FP), R0
	MOVD b+8(FP), R1
	MOVD n+16(FP), R2
	ZERO_SUMS

next:
	LOAD_PAIR
	ADD_PRODUCT(0, 0); ADD_PRODUCT(1, 1); ADD_PRODUCT(2, 2); ADD_PRODUCT(3, 3)
	LOAD_PAIR
	ADD_PRODUCT(0, 4); ADD_PRODUCT(1, 5); ADD_PRODUCT(2, 6); ADD_PRODUCT(3, 7)
	SUBS $32, R2
	BNE  next
	FOLD_SUMS
	FMOVS F0, ret+24(FP)
	RET

// func squaredDistanceSIMD(a, b *float32, n int) float32
TEXT ·squaredDistanceSIMD(SB), NOSPLIT, $0-28
	MOVD a+0(FP), R0
	MOVD b+8(FP), R1
	MOVD n+16(FP), R2
	ZERO_SUMS

next:
	LOAD_PAIR
	ADD_SQUARE(0, 0); ADD_SQUARE(1, 1); ADD_SQUARE(2, 2); ADD_SQUARE(3, 3)
	LOAD_PAIR
	ADD_SQUARE(0, 4); ADD_SQUARE(1, 5); ADD_SQUARE(2, 6); ADD_SQUARE(3, 7)
	SUBS $32, R2
	BNE  next
	FOLD_SUMS
	FMOVS F0, ret+24(FP)
	RET

// func dotBytesSIMD(a, b *int8, n int) int32
TEXT ·dotBytesSIMD(SB), NOSPLIT, $0-28
	MOVD a+0(FP), R0
	MOVD b+8(FP), R1
	MOVD n+16(FP), R2
	ZERO(V0)
	ZERO(V1)

next:
	VLD1.P 16(R0), [V2.B16]
	VLD1.P 16(R1), [V3.B16]
	SMULL_8B(3, 2, 4)
	SMULL2_16B(3, 2, 5)
	SADALP_8H(4, 0)
	SADALP_8H(5, 1)
	SUBS   $16, R2
	BNE    next
	VADD   V1.S4, V0.S4, V0.S4
	VADDV  V0.S4, V0
	VMOV   V0.S[0], R0
	MOVW   R0, ret+24(FP)
	RET

// ROWS_AHEAD is how many rows before its turn a row is fetched from memory.
#define ROWS_AHEAD 6

// ADD_LEVELS adds up 32 products. Four products of 127 by 63 fit in 16 bits.
#define ADD_LEVELS(i, sum) \
	SMULL_8B(20+i, 16+i, 2+sum);   \
	SMLAL2_16B(20+i, 16+i, 2+sum); \
	SMLAL_8B(21+i, 17+i, 2+sum);   \
	SMLAL2_16B(21+i, 17+i, 2+sum); \
	SADALP_8H(2+sum, sum)

// func compareSIMD(levels *int8, width int, rows *byte, picks *uint32, n int, out *float32, excess int32, step, share float32)
TEXT ·compareSIMD(SB), NOSPLIT, $0-60
	MOVD  width+8(FP), R2
	MOVD  rows+16(FP), R3
	MOVD  picks+24(FP), R4
	MOVD  n+32(FP), R5
	MOVD  out+40(FP), R6
	MOVW  excess+48(FP), R7
	FMOVS step+52(FP), F30
	FMOVS share+56(FP), F31
	ADD   $8, R2, R8        // the size of a row
	ADD   R5<<2, R4, R5
	SUB   $4, R5            // the last pick

row:
	MOVWU (R4), R0
	MADD  R0, R3, R8, R0
	ADD   $(4*ROWS_AHEAD), R4, R9
	CMP   R5, R9
	CSEL  HI, R5, R9, R9
	MOVWU (R9), R9
	MADD  R9, R3, R8, R9
	MOVD  levels+0(FP), R1
	MOVD  R2, R10
	ZERO(V0)
	ZERO(V1)

levels:
	PRFM (R9), PLDL1KEEP
	ADD  $64, R9
	LOAD_PAIR
	ADD_LEVELS(0, 0)
	ADD_LEVELS(2, 1)
	SUBS $64, R10
	BNE  levels

	PRFM    (R9), PLDL1KEEP
	VADD    V1.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	VMOV    V0.S[0], R10
	SUBW    R7, R10
	SCVTFWS R10, F0
	FMOVS   (R0), F1
	FMOVS   4(R0), F2
	FMULS   F1, F0
	FMULS   F30, F0
	FMULS   F31, F2
	FSUBS   F2, F0
	FMOVS.P F0, 4(R6)
	ADD     $4, R4
	CMP     R5, R4
	BLS     row
	RET

// LOOK_UP gives 16 codes the sums of two lookups, in place of their signs.
#define LOOK_UP(signs, low, high) \
	VUSHR $4, signs.B16, V4.B16;           \
	VAND  V31.B16, signs.B16, signs.B16;   \
	VTBL  V4.B16, [high.B16], V4.B16;      \
	VTBL  signs.B16, [low.B16], signs.B16; \
	VADD  V4.B16, signs.B16, signs.B16

// BOUND turns the four sums in V4 into bounds, and adds their bits to the mask in V25.
#define BOUND \
	VLD1.P 16(R0), [V5.S4];        \
	VLD1.P 16(R7), [V6.S4];        \
	UCVTF_4S(4, 4);                \
	FMUL_4S(28, 4, 4);             \
	FADD_4S(29, 4, 4);             \
	FMUL_4S(5, 4, 4);              \
	FADD_4S(6, 4, 4);              \
	VST1.P [V4.S4], 16(R5);        \
	FCMGT_4S(30, 4, 4);            \
	VAND   V26.B16, V4.B16, V4.B16; \
	VORR   V4.B16, V25.B16, V25.B16; \
	VSHL   $4, V26.S4, V26.S4

#define BOUND_EIGHT(sums) \
	VUXTL  sums.H4, V4.S4; \
	BOUND;                 \
	VUXTL2 sums.H8, V4.S4; \
	BOUND

// BYTES_AHEAD is how far before its turn a code is fetched from memory.
#define BYTES_AHEAD 2048

// func scanSIMD(blocks *byte, n int, lookup *byte, width int, f *scanFactors, bounds *float32, masks *uint32)
TEXT ·scanSIMD(SB), NOSPLIT, $0-56
	MOVD  blocks+0(FP), R0
	MOVD  n+8(FP), R3
	MOVD  f+32(FP), R4
	MOVD  bounds+40(FP), R5
	MOVD  masks+48(FP), R6
	VLD3R (R4), [V28.S4, V29.S4, V30.S4]
	VMOVI $15, V31.B16
	VMOVQ $0x0000000200000001, $0x0000000800000004, V27 // the bits of the first four slots

block:
	MOVD lookup+16(FP), R1
	MOVD width+24(FP), R2
	ZERO(V0) // V0 and V1 are sums of pairs of bytes, which overflow harmlessly
	ZERO(V1)
	ZERO(V2) // V2 and V3 are sums of the odd bytes
	ZERO(V3)

dims:
	PRFM BYTES_AHEAD(R0), PLDL1KEEP
	LOAD_PAIR
	LOOK_UP(V16, V20, V21)
	LOOK_UP(V17, V20, V21)
	LOOK_UP(V18, V22, V23)
	LOOK_UP(V19, V22, V23)
	VADD  V18.B16, V16.B16, V16.B16
	VADD  V19.B16, V17.B16, V17.B16
	VADD  V16.H8, V0.H8, V0.H8
	VADD  V17.H8, V1.H8, V1.H8
	VUSRA $8, V16.H8, V2.H8
	VUSRA $8, V17.H8, V3.H8
	SUBS  $16, R2
	BNE   dims

	VSHL $8, V2.H8, V4.H8
	VSHL $8, V3.H8, V5.H8
	VSUB V4.H8, V0.H8, V0.H8 // sums of the even bytes
	VSUB V5.H8, V1.H8, V1.H8
	ADD  $128, R0, R7        // the addends
	VMOV V27.B16, V26.B16
	ZERO(V25)
	BOUND_EIGHT(V0)
	BOUND_EIGHT(V1)
	BOUND_EIGHT(V2)
	BOUND_EIGHT(V3)
	VADDV  V25.S4, V25
	VMOV   V25.S[0], R7
	MOVW.P R7, 4(R6)
	ADD    $256, R0
	SUBS   $1, R3
	BNE    block
	RET

// func prefetchSIMD(data *byte, n int)
TEXT ·prefetchSIMD(SB), NOSPLIT, $0-16
	MOVD data+0(FP), R0
	MOVD n+8(FP), R1

next:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  next
	RET
