#include "textflag.h"
#include "loop_arm64.h"

// LOAD_ROW loads the row that the index in f selects. It clamps the index to R12, so never reads outside the table.
#define LOAD_ROW(f, low, high) \
	FCVTZSD f, R13; \
	CMP     R12, R13; \
	CSEL    HI, R12, R13, R13; \
	ADD     R13<<5, R4, R13; \
	FLDPQ   (R13), (low, high)

#define STORE_COLUMN(ZIP, first, second, dst) ZIP second.D2, first.D2, V4.D2; STORE(F4, dst)

#define LOOKUP \
	ADD   R10, R5, R13; \
	FLDPD (R13), (F4, F5); \
	LOAD_ROW(F4, F0, F1); \
	LOAD_ROW(F5, F2, F3); \
	STORE_COLUMN(VZIP1, V0, V2, R0); \
	STORE_COLUMN(VZIP2, V0, V2, R1); \
	STORE_COLUMN(VZIP1, V1, V3, R2); \
	STORE_COLUMN(VZIP2, V1, V3, R3)

// lookupSIMD transposes two rows at a time. len(a) is a multiple of 4.
TEXT ·lookupSIMD(SB), NOSPLIT, $0-144
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R9
	MOVD b_base+24(FP), R1
	MOVD c_base+48(FP), R2
	MOVD d_base+72(FP), R3
	MOVD table_base+96(FP), R4
	MOVD index_base+120(FP), R5
	MOVD table_len+104(FP), R12
	LSR  $2, R12
	SUB  $1, R12
	SEQUENTIAL(LOOKUP)
	RET

#define SELECT_ADJACENT(load, store) \
	load(R1, F0); \
	load(R2, F1); \
	load(R3, F2); \
	VFCMEQ V15.D2, V2.D2, V3.D2; \
	VFCMEQ V14.D2, V2.D2, V4.D2; \
	VAND   V3.B16, V0.B16, V0.B16; \
	REPLACE(V4, V1, V0); \
	store(F0, R0)

TEXT ·selectAdjacentSIMD(SB), NOSPLIT, $0-112
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  x_base+24(FP), R1
	MOVD  y_base+48(FP), R2
	MOVD  index_base+72(FP), R3
	FMOVD xIndex+96(FP), F15
	VDUP  V15.D[0], V15.D2
	FMOVD yIndex+104(FP), F14
	VDUP  V14.D[0], V14.D2
	LOOP(SELECT_ADJACENT)
