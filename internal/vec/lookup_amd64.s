#include "textflag.h"
#include "loop_amd64.h"

// LOAD_ROW loads the row that lane's index selects. It clamps the index to R11, so never reads outside the table.
#define LOAD_ROW(lane, y) \
	VCVTTSD2SIQ (8*lane)(R10)(AX*8), BX; \
	CMPQ        BX, R11; \
	CMOVQHI     R11, BX; \
	SHLQ        $5, BX; \
	VMOVUPD     (R9)(BX*1), y

// lookupSIMD transposes four rows at a time. len(a) is a multiple of 4.
TEXT ·lookupSIMD(SB), NOSPLIT, $0-144
	MOVQ a_base+0(FP), DI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), SI
	MOVQ c_base+48(FP), DX
	MOVQ d_base+72(FP), R8
	MOVQ table_base+96(FP), R9
	MOVQ table_len+104(FP), R11
	MOVQ index_base+120(FP), R10
	SHRQ $2, R11
	DECQ R11
	XORQ AX, AX
	JMP  test

loop:
	LOAD_ROW(0, Y0)
	LOAD_ROW(1, Y1)
	LOAD_ROW(2, Y2)
	LOAD_ROW(3, Y3)
	VUNPCKLPD   Y1, Y0, Y4
	VUNPCKHPD   Y1, Y0, Y5
	VUNPCKLPD   Y3, Y2, Y6
	VUNPCKHPD   Y3, Y2, Y7
	VINSERTF128 $1, X6, Y4, Y0
	VINSERTF128 $1, X7, Y5, Y1
	VPERM2F128  $0x31, Y6, Y4, Y2
	VPERM2F128  $0x31, Y7, Y5, Y3
	STORE(Y0, DI)
	STORE(Y1, SI)
	STORE(Y2, DX)
	STORE(Y3, R8)
	ADDQ        $4, AX

test:
	CMPQ AX, CX
	JLT  loop
	VZEROUPPER
	RET

#define SELECT_ADJACENT(load, store) \
	load(SI, Y0); \
	load(DX, Y1); \
	load(R8, Y2); \
	VCMPPD $0, Y8, Y2, Y3; \
	VCMPPD $0, Y9, Y2, Y4; \
	VANDPD Y3, Y0, Y0; \
	VANDPD Y4, Y1, Y1; \
	VORPD  Y1, Y0, Y0; \
	store(Y0, DI)

TEXT ·selectAdjacentSIMD(SB), NOSPLIT, $0-112
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         x_base+24(FP), SI
	MOVQ         y_base+48(FP), DX
	MOVQ         index_base+72(FP), R8
	VBROADCASTSD xIndex+96(FP), Y8
	VBROADCASTSD yIndex+104(FP), Y9
	FINISH(SELECT_ADJACENT(LOAD, STORE), SELECT_ADJACENT(LOADSOME, STORESOME))
