#include "go_asm.h"
#include "textflag.h"
#include "loop_arm64.h"

// PRODUCTS adds the products of two entries to sum.
#define PRODUCTS(sum) \
	LDPW.P  8(R2), (R12, R13); \
	FMOVD   (R1)(R12<<3), F2; \
	FMOVD   (R1)(R13<<3), F3; \
	VZIP1   V3.D2, V2.D2, V2.D2; \
	FMOVQ.P 16(R3), F3; \
	VFMLA   V2.D2, V3.D2, sum.D2

// R6 is the entry, R8 the end of its row, R4 the row and R5 the number of rows left.
TEXT ·subtractProductsSIMD(SB), NOSPLIT, $0-64
	MOVD dst+0(FP), R0
	MOVD x+8(FP), R1
	MOVD columns+16(FP), R2
	MOVD values+24(FP), R3
	MOVD rows_base+32(FP), R4
	MOVD rows_len+40(FP), R5
	MOVD firstEntry+56(FP), R6
	ADD  R6<<2, R2
	ADD  R6<<3, R3
row:
	LDPW.P sparseRow__size(R4), (R7, R8)
	CLEAR(V0)
	CLEAR(V1)
entries:
	PRODUCTS(V0)
	PRODUCTS(V1)
	ADD $4, R6
	CMP R8, R6
	BNE entries
	VFADD V1.D2, V0.D2, V0.D2
	VZIP2 V0.D2, V0.D2, V1.D2
	FADDD F1, F0
	FMOVD (R0)(R7<<3), F1
	FSUBD F0, F1
	FMOVD F1, (R0)(R7<<3)
	SUB   $1, R5
	CBNZ  R5, row
	RET
