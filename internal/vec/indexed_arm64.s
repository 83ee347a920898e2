#include "go_asm.h"
#include "textflag.h"
#include "loop_arm64.h"

// The lengths are multiples of 4. R14 is the table and R15 the indices.

// POINTERS loads the base addresses of an array of four slices.
#define POINTERS(array, a, b, c, d) MOVD 0(array), a; MOVD 24(array), b; MOVD 48(array), c; MOVD 72(array), d

// STRIDED runs BODY for every pair of elements, in passes over groups of four with a step of scatterStride.
#define STRIDED(BODY) \
	START; \
pass: \
	CMP  R9, R10; \
	BGE  done; \
loop: \
	BODY; \
	ADD  $16, R10; \
	BODY; \
	ADD  $(8*const_scatterStride-16), R10; \
	CMP  R9, R10; \
	BLT  loop; \
	ADD  $32, R10; \
	ANDS $(8*const_scatterStride-1), R10; \
	BNE  pass; \
done:

// LOADINDICES loads the indices of a pair into R12 and R13.
#define LOADINDICES ADD R10>>1, R15, R11; LDPW (R11), (R12, R13)

#define GATHER \
	LOADINDICES; \
	FMOVD (R14)(R12<<3), F0; \
	FMOVD (R14)(R13<<3), F1; \
	VZIP1 V1.D2, V0.D2, V0.D2; \
	LOAD(R0, F1); \
	VFADD V1.D2, V0.D2, V0.D2; \
	STORE(F0, R0)

TEXT ·gatherAddSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD table_base+24(FP), R14
	MOVD index_base+48(FP), R15
	SEQUENTIAL(GATHER)
	RET

#define SCATTERONE(f, index) FMOVD (R14)(index<<3), F2; FADDD f, F2; FMOVD F2, (R14)(index<<3)
#define SCATTER LOADINDICES; ADD R10, R0, R11; FLDPD (R11), (F0, F1); SCATTERONE(F0, R12); SCATTERONE(F1, R13)

TEXT ·scatterAddSIMD(SB), NOSPLIT, $0-72
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R9
	MOVD table_base+24(FP), R14
	MOVD index_base+48(FP), R15
	STRIDED(SCATTER)
	RET

// LOADROWS sets R12 and R13 to the addresses of a pair's rows of the table.
#define LOADROWS LOADINDICES; ADD R12<<5, R14, R12; ADD R13<<5, R14, R13

#define ADDPRODUCT(ZIP, first, second, dst, x) \
	ZIP   second.D2, first.D2, V4.D2; \
	LOAD(x, F5); \
	LOAD(dst, F6); \
	VFMLA V4.D2, V5.D2, V6.D2; \
	STORE(F6, dst)

#define GATHER4 \
	LOADROWS; \
	FLDPQ (R12), (F0, F1); \
	FLDPQ (R13), (F2, F3); \
	ADDPRODUCT(VZIP1, V0, V2, R0, R4); \
	ADDPRODUCT(VZIP2, V0, V2, R1, R5); \
	ADDPRODUCT(VZIP1, V1, V3, R2, R6); \
	ADDPRODUCT(VZIP2, V1, V3, R3, R7)

TEXT ·gatherAddMul4SIMD(SB), NOSPLIT, $0-64
	MOVD dst+0(FP), R11
	POINTERS(R11, R0, R1, R2, R3)
	MOVD x+8(FP), R11
	POINTERS(R11, R4, R5, R6, R7)
	MOVD table_base+16(FP), R14
	MOVD index_base+40(FP), R15
	MOVD index_len+48(FP), R9
	SEQUENTIAL(GATHER4)
	RET

#define PRODUCT(v, a, b) LOAD(a, F4); LOAD(b, F5); VFMUL V4.D2, V5.D2, v.D2

#define ADDTOROW(ZIP, row) \
	ZIP   V1.D2, V0.D2, V4.D2; \
	ZIP   V3.D2, V2.D2, V5.D2; \
	FLDPQ (row), (F6, F7); \
	VFADD V4.D2, V6.D2, V6.D2; \
	VFADD V5.D2, V7.D2, V7.D2; \
	FSTPQ (F6, F7), (row)

#define SCATTER4 \
	LOADROWS; \
	PRODUCT(V0, R0, R4); PRODUCT(V1, R1, R5); PRODUCT(V2, R2, R6); PRODUCT(V3, R3, R7); \
	ADDTOROW(VZIP1, R12); \
	ADDTOROW(VZIP2, R13)

TEXT ·scatterAddMul4SIMD(SB), NOSPLIT, $0-64
	MOVD x+0(FP), R11
	POINTERS(R11, R0, R1, R2, R3)
	MOVD y+8(FP), R11
	POINTERS(R11, R4, R5, R6, R7)
	MOVD table_base+16(FP), R14
	MOVD index_base+40(FP), R15
	MOVD index_len+48(FP), R9
	STRIDED(SCATTER4)
	RET

// ACCUMULATE adds the product of factor and the pair at base to total.
#define ACCUMULATE(base, factor, total) LOAD(base, F1); VFMLA V1.D2, factor.D2, total.D2

#define AXPY4 \
	LOAD(R0, F0); \
	ACCUMULATE(R4, V4, V0); ACCUMULATE(R5, V5, V0); ACCUMULATE(R6, V6, V0); ACCUMULATE(R7, V7, V0); \
	STORE(F0, R0)

TEXT ·axpy4SIMD(SB), NOSPLIT, $0-40
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  a+24(FP), R11
	VLD4R (R11), [V4.D2, V5.D2, V6.D2, V7.D2]
	MOVD  x+32(FP), R11
	POINTERS(R11, R4, R5, R6, R7)
	SEQUENTIAL(AXPY4)
	RET

#define DOT4 LOAD(R0, F0); ACCUMULATE(R4, V0, V4); ACCUMULATE(R5, V0, V5); ACCUMULATE(R6, V0, V6); ACCUMULATE(R7, V0, V7)

TEXT ·dot4SIMD(SB), NOSPLIT, $0-40
	MOVD   x_base+0(FP), R0
	MOVD   x_len+8(FP), R9
	MOVD   y+32(FP), R11
	POINTERS(R11, R4, R5, R6, R7)
	CLEAR(V4)
	CLEAR(V5)
	CLEAR(V6)
	CLEAR(V7)
	SEQUENTIAL(DOT4)
	VFADDP V5.D2, V4.D2, V4.D2
	VFADDP V7.D2, V6.D2, V6.D2
	MOVD   dots+24(FP), R11
	FSTPQ  (F4, F6), (R11)
	RET
