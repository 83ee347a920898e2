#include "go_asm.h"
#include "textflag.h"

// PRODUCTS adds the products of four entries to sum. One load fetches two columns, since loads are the bottleneck.
#define PRODUCTS(sum) \
	MOVQ        0(DX)(AX*4), R8; \
	MOVQ        8(DX)(AX*4), R10; \
	MOVL        R8, R9; \
	MOVL        R10, R11; \
	SHRQ        $32, R8; \
	SHRQ        $32, R10; \
	VMOVSD      (SI)(R9*8), X2; \
	VMOVSD      (SI)(R11*8), X3; \
	VMOVHPD     (SI)(R8*8), X2, X2; \
	VMOVHPD     (SI)(R10*8), X3, X3; \
	VINSERTF128 $1, X3, Y2, Y2; \
	VFMADD231PD (BX)(AX*8), Y2, sum; \
	ADDQ        $4, AX

// AX is the entry, CX the end of its row, R12 the row and R13 the number of rows left.
TEXT ·subtractProductsSIMD(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ columns+16(FP), DX
	MOVQ values+24(FP), BX
	MOVQ rows_base+32(FP), R12
	MOVQ rows_len+40(FP), R13
	MOVQ firstEntry+56(FP), AX
row:
	MOVL   sparseRow_end(R12), CX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	PCALIGN $32
entries:
	PRODUCTS(Y0)
	CMPQ AX, CX
	JEQ  reduce
	PRODUCTS(Y1)
	CMPQ AX, CX
	JNE  entries
reduce:
	MOVL         sparseRow_target(R12), R8
	VADDPD       Y1, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VADDSD       X1, X0, X0
	VMOVSD       (DI)(R8*8), X1
	VSUBSD       X0, X1, X1
	VMOVSD       X1, (DI)(R8*8)
	ADDQ         $sparseRow__size, R12
	DECQ         R13
	JNE          row
	VZEROUPPER
	RET
