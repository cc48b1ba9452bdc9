#include "textflag.h"

// func unpackAVX2(dst *Pack, src *byte, width int)
//
// Each row of eight values is (word >> shift | nextWord << (32-shift)) & mask.
// A vector shift by 32 gives zero, so no row needs a branch.
TEXT ·unpackAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ width+16(FP), CX
	MOVQ $1, AX
	SHLQ CX, AX
	DECQ AX
	VMOVQ AX, X0
	VPBROADCASTD X0, Y0 // mask
	VMOVQ CX, X1
	VPBROADCASTD X1, Y1 // width
	MOVQ $32, AX
	VMOVQ AX, X2
	VPBROADCASTD X2, Y2 // 32
	VPCMPEQD Y3, Y3, Y3
	VPADDD Y2, Y3, Y3   // 31
	VPXOR Y4, Y4, Y4    // shift
	XORQ BX, BX         // the row's first bit in its lane
	LEAQ 1024(DI), DX

row:
	MOVQ BX, AX
	ANDQ $-32, AX // 32 bits of a lane are 32 bytes of the pack
	VMOVDQU (SI)(AX*1), Y5
	VMOVDQU 32(SI)(AX*1), Y6
	VPSUBD Y4, Y2, Y7
	VPSRLVD Y4, Y5, Y5
	VPSLLVD Y7, Y6, Y6
	VPOR Y5, Y6, Y5
	VPAND Y0, Y5, Y5
	VMOVDQU Y5, (DI)
	VPADDD Y1, Y4, Y4
	VPAND Y3, Y4, Y4
	ADDQ CX, BX
	ADDQ $32, DI
	CMPQ DI, DX
	JNE row
	VZEROUPPER
	RET

// func accumulateAVX2(p *Pack, previous uint32)
TEXT ·accumulateAVX2(SB), NOSPLIT, $0-12
	MOVQ p+0(FP), DI
	MOVL previous+8(FP), AX
	VMOVQ AX, X0
	VPBROADCASTD X0, Y0 // the running total
	VPCMPEQD Y1, Y1, Y1 // -1
	VPSRLD $29, Y1, Y2  // 7
	LEAQ 1024(DI), DX

row:
	VMOVDQU (DI), Y3
	VPSUBD Y1, Y3, Y3
	VPSLLDQ $4, Y3, Y4 // sum within each half
	VPADDD Y4, Y3, Y3
	VPSLLDQ $8, Y3, Y4
	VPADDD Y4, Y3, Y3
	VPSHUFD $0xFF, Y3, Y4 // carry the low half into the high
	VPERM2I128 $0x08, Y4, Y4, Y4
	VPADDD Y4, Y3, Y3
	VPERMD Y3, Y2, Y4 // the row's sum, kept off the chain between rows
	VPADDD Y0, Y3, Y3
	VPADDD Y4, Y0, Y0
	VMOVDQU Y3, (DI)
	ADDQ $32, DI
	CMPQ DI, DX
	JNE row
	VZEROUPPER
	RET

// The kernels of columns ask for the bytes that lie so far ahead, which may be the next block's. The
// processor's own prefetching ends at each page.
#define AHEAD 8192

#define WIDEN(label, extend, stride) \
label: \
	PREFETCHT0 AHEAD(SI); \
	extend (SI), Y2; \
	VPMULUDQ Y1, Y2, Y2; \
	VPADDQ Y0, Y2, Y2; \
	VMOVDQU Y2, (DI); \
	ADDQ $stride, SI; \
	ADDQ $32, DI; \
	SUBQ $4, CX; \
	JNZ label; \
	VZEROUPPER; \
	RET

// func widenAVX2(dst *int64, src *byte, n, width int, base, step int64)
TEXT ·widenAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	VPBROADCASTQ base+32(FP), Y0
	VPBROADCASTQ step+40(FP), Y1
	CMPQ width+24(FP), $2
	JEQ two
	JGT four
	WIDEN(one, VPMOVZXBQ, 4)
	WIDEN(two, VPMOVZXWQ, 8)
	WIDEN(four, VPMOVZXDQ, 16)

// PICK widens four values, moves those in the low bits of AX to the front, and keeps them.
#define PICK(extend, offset) \
	extend offset(SI), Y2; \
	MOVL AX, R8; \
	ANDL $15, R8; \
	POPCNTL R8, R9; \
	SHLL $5, R8; \
	VMOVDQU (BX)(R8*1), Y3; \
	VPERMD Y2, Y3, Y2; \
	VPMULUDQ Y1, Y2, Y2; \
	VPADDQ Y0, Y2, Y2; \
	VMOVDQU Y2, (DI); \
	LEAQ (DI)(R9*8), DI

#define SELECT(label, extend, stride) \
label: \
	PREFETCHT0 AHEAD(SI); \
	MOVBLZX (DX), AX; \
	PICK(extend, 0); \
	SHRL $4, AX; \
	PICK(extend, stride); \
	ADDQ $(2*stride), SI; \
	INCQ DX; \
	DECQ CX; \
	JNZ label; \
	JMP done

// func selectAVX2(dst *int64, src *byte, set *Bits, bytes, width int, base, step int64, lanes *[16][8]uint32) int
TEXT ·selectAVX2(SB), NOSPLIT, $0-72
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ set+16(FP), DX
	MOVQ bytes+24(FP), CX
	VPBROADCASTQ base+40(FP), Y0
	VPBROADCASTQ step+48(FP), Y1
	MOVQ lanes+56(FP), BX
	CMPQ width+32(FP), $2
	JEQ two
	JGT four
	SELECT(one, VPMOVZXBQ, 4)
	SELECT(two, VPMOVZXWQ, 8)
	SELECT(four, VPMOVZXDQ, 16)

done:
	SUBQ dst+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+64(FP)
	VZEROUPPER
	RET

#define COMPRESS(label, extend, stride) \
label: \
	PREFETCHT0 AHEAD(SI); \
	MOVBLZX (DX), AX; \
	KMOVW AX, K1; \
	extend (SI), Z2; \
	VPMULUDQ Z1, Z2, Z2; \
	VPADDQ Z0, Z2, Z2; \
	VPCOMPRESSQ Z2, K1, Z2; \
	VMOVDQU64 Z2, (DI); \
	POPCNTL AX, AX; \
	LEAQ (DI)(AX*8), DI; \
	ADDQ $stride, SI; \
	INCQ DX; \
	DECQ CX; \
	JNZ label; \
	JMP done

// func selectAVX512(dst *int64, src *byte, set *Bits, bytes, width int, base, step int64) int
TEXT ·selectAVX512(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ set+16(FP), DX
	MOVQ bytes+24(FP), CX
	VPBROADCASTQ base+40(FP), Z0
	VPBROADCASTQ step+48(FP), Z1
	CMPQ width+32(FP), $2
	JEQ two
	JGT four
	COMPRESS(one, VPMOVZXBQ, 8)
	COMPRESS(two, VPMOVZXWQ, 16)
	COMPRESS(four, VPMOVZXDQ, 32)

done:
	SUBQ dst+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// WITHIN sets each element of reg to all ones if value-lo <= span, unsigned.
#define WITHIN(offset, reg, subtract, minimum, equal) \
	VMOVDQU offset(SI), reg; \
	subtract Y0, reg, reg; \
	minimum Y1, reg, Y7; \
	equal Y7, reg, reg

// NEXT stores the low bytes of AX as result bits and loops.
#define NEXT(label, store, stored, read) \
	store AX, (DI); \
	PREFETCHT0 AHEAD(SI); \
	ADDQ $stored, DI; \
	ADDQ $read, SI; \
	CMPQ DI, DX; \
	JNE label; \
	VZEROUPPER; \
	RET

// func matchRangeAVX2(out *Bits, src *byte, words, width int, lo, span uint64)
TEXT ·matchRangeAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ words+16(FP), DX
	LEAQ (DI)(DX*8), DX
	MOVQ width+24(FP), CX
	VPBROADCASTQ lo+32(FP), Y0
	VPBROADCASTQ span+40(FP), Y1
	CMPQ CX, $2
	JEQ width2
	CMPQ CX, $4
	JEQ width4
	JGT width8
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1

loop1:
	WITHIN(0, Y2, VPSUBB, VPMINUB, VPCMPEQB)
	VPMOVMSKB Y2, AX
	NEXT(loop1, MOVL, 4, 32)

width2:
	VPBROADCASTW X0, Y0
	VPBROADCASTW X1, Y1

loop2:
	WITHIN(0, Y2, VPSUBW, VPMINUW, VPCMPEQW)
	WITHIN(32, Y3, VPSUBW, VPMINUW, VPCMPEQW)
	VPACKSSWB Y3, Y2, Y2
	VPERMQ $0xD8, Y2, Y2 // packing interleaves the halves
	VPMOVMSKB Y2, AX
	NEXT(loop2, MOVL, 4, 64)

width4:
	VPBROADCASTD X0, Y0
	VPBROADCASTD X1, Y1
	MOVQ $0x0703060205010400, AX
	VMOVQ AX, X6
	VPMOVZXBD X6, Y6 // undoes the interleaving of two packs

loop4:
	WITHIN(0, Y2, VPSUBD, VPMINUD, VPCMPEQD)
	WITHIN(32, Y3, VPSUBD, VPMINUD, VPCMPEQD)
	WITHIN(64, Y4, VPSUBD, VPMINUD, VPCMPEQD)
	WITHIN(96, Y5, VPSUBD, VPMINUD, VPCMPEQD)
	VPACKSSDW Y3, Y2, Y2
	VPACKSSDW Y5, Y4, Y4
	VPACKSSWB Y4, Y2, Y2
	VPERMD Y2, Y6, Y2
	VPMOVMSKB Y2, AX
	PREFETCHT0 (AHEAD+64)(SI)
	NEXT(loop4, MOVL, 4, 128)

width8:
	// There is only a signed comparison, so move both sides down by 2^63.
	VPCMPEQQ Y7, Y7, Y7
	VPSLLQ $63, Y7, Y7
	VPXOR Y7, Y0, Y0
	VPXOR Y7, Y1, Y1

loop8:
	VMOVDQU (SI), Y2
	VMOVDQU 32(SI), Y3
	VPSUBQ Y0, Y2, Y2
	VPSUBQ Y0, Y3, Y3
	VPCMPGTQ Y1, Y2, Y2
	VPCMPGTQ Y1, Y3, Y3
	VMOVMSKPD Y2, AX
	VMOVMSKPD Y3, BX
	SHLL $4, BX
	ORL BX, AX
	NOTL AX
	NEXT(loop8, MOVB, 1, 64)

// COMBINE sets each word of the Bits at DI to that of SI combined with it.
#define COMBINE(operation) \
	XORQ AX, AX; \
words: \
	VMOVDQU (SI)(AX*1), Y0; \
	VMOVDQU 32(SI)(AX*1), Y1; \
	operation (DI)(AX*1), Y0, Y0; \
	operation 32(DI)(AX*1), Y1, Y1; \
	VMOVDQU Y0, (DI)(AX*1); \
	VMOVDQU Y1, 32(DI)(AX*1); \
	ADDQ $64, AX; \
	CMPQ AX, $512; \
	JNE words; \
	VZEROUPPER; \
	RET

// func andAVX2(b, other *Bits)
TEXT ·andAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ other+8(FP), SI
	COMBINE(VPAND)

// func andNotAVX2(b, other *Bits)
TEXT ·andNotAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ other+8(FP), SI
	COMBINE(VPANDN)

// func orAVX2(b, other *Bits)
TEXT ·orAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), DI
	MOVQ other+8(FP), SI
	COMBINE(VPOR)

// func countAVX2(b *Bits) int
//
// Every processor with AVX2 has POPCNT, which Go would test for at each word.
TEXT ·countAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), SI
	LEAQ 512(SI), DI
	XORQ AX, AX

words:
	POPCNTQ (SI), R8
	POPCNTQ 8(SI), R9
	POPCNTQ 16(SI), R10
	POPCNTQ 24(SI), R11
	ADDQ R9, R8
	ADDQ R11, R10
	ADDQ R10, R8
	ADDQ R8, AX
	ADDQ $32, SI
	CMPQ SI, DI
	JNE words
	MOVQ AX, ret+8(FP)
	RET

// func filledWordsAVX2(b *Bits) uint64
TEXT ·filledWordsAVX2(SB), NOSPLIT, $0-16
	MOVQ b+0(FP), SI
	VPXOR Y0, Y0, Y0
	XORQ AX, AX
	MOVQ $448, CX

words:
	VPCMPEQQ (SI)(CX*1), Y0, Y1
	VPCMPEQQ 32(SI)(CX*1), Y0, Y2
	VMOVMSKPD Y1, BX
	VMOVMSKPD Y2, DX
	SHLQ $4, DX
	ORQ DX, BX
	SHLQ $8, AX
	ORQ BX, AX
	SUBQ $64, CX
	JGE words
	NOTQ AX
	MOVQ AX, ret+8(FP)
	VZEROUPPER
	RET
