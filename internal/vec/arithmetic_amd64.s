#include "textflag.h"
#include "loop_amd64.h"

#define ADD VADDPD Y1, Y0, Y0
TEXT ·addSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(ADD)

#define SUB VSUBPD Y1, Y0, Y0
TEXT ·subSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(SUB)

#define MUL VMULPD Y1, Y0, Y0
TEXT ·mulSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(MUL)

#define DIV VDIVPD Y1, Y0, Y0
TEXT ·divSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(DIV)

#define MAX VMAXPD Y1, Y0, Y0
TEXT ·maxSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(MAX)

#define MIN VMINPD Y1, Y0, Y0
TEXT ·minSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	BINARY(MIN)

#define ADDMUL(load, store) load(SI, Y0); load(DX, Y1); load(DI, Y2); VFMADD231PD Y0, Y1, Y2; store(Y2, DI)
TEXT ·addMulSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	FINISH(ADDMUL(LOAD, STORE), ADDMUL(LOADSOME, STORESOME))

#define SUBMUL(load, store) load(SI, Y0); load(DX, Y1); load(DI, Y2); VFNMADD231PD Y0, Y1, Y2; store(Y2, DI)
TEXT ·subMulSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX
	FINISH(SUBMUL(LOAD, STORE), SUBMUL(LOADSOME, STORESOME))

#define INVSQRT VSQRTPD Y0, Y0; VDIVPD Y0, Y14, Y0
TEXT ·invSqrtSIMD(SB), NOSPLIT, $0-48
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         x_base+24(FP), SI
	MOVQ         $0x3ff0000000000000, AX // 1.0
	VMOVQ        AX, X14
	VBROADCASTSD X14, Y14
	UNARY(INVSQRT)

TEXT ·fillSIMD(SB), NOSPLIT, $0-32
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSD a+24(FP), Y14
	FINISH(STORE(Y14, DI), STORESOME(Y14, DI))

#define SHIFT VADDPD Y14, Y0, Y0
TEXT ·shiftSIMD(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSD a+24(FP), Y14
	MOVQ x_base+32(FP), SI
	UNARY(SHIFT)

#define SCALE VMULPD Y14, Y0, Y0
TEXT ·scaleSIMD(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	VBROADCASTSD a+24(FP), Y14
	MOVQ x_base+32(FP), SI
	UNARY(SCALE)

#define AXPY VFMADD231PD Y14, Y1, Y0
TEXT ·axpyToSIMD(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ y_base+24(FP), SI
	VBROADCASTSD a+48(FP), Y14
	MOVQ x_base+56(FP), DX
	BINARY(AXPY)

// TOTAL adds up STEP in four accumulators, to hide the latency of an addition, and leaves the sum in X0.
#define TOTAL(STEP) \
	XORQ         AX, AX; \
	VXORPD       Y0, Y0, Y0; \
	VXORPD       Y1, Y1, Y1; \
	VXORPD       Y2, Y2, Y2; \
	VXORPD       Y3, Y3, Y3; \
	LEAQ         -16(CX), BX; \
	CMPQ         AX, BX; \
	JGT          narrow; \
wide: \
	STEP(LOAD, Y0); ADDQ $4, AX; \
	STEP(LOAD, Y1); ADDQ $4, AX; \
	STEP(LOAD, Y2); ADDQ $4, AX; \
	STEP(LOAD, Y3); ADDQ $4, AX; \
	CMPQ         AX, BX; \
	JLE          wide; \
narrow: \
	EACH(STEP(LOAD, Y0), STEP(LOADSOME, Y1)); \
	VADDPD       Y1, Y0, Y0; \
	VADDPD       Y3, Y2, Y2; \
	VADDPD       Y2, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPD       X1, X0, X0; \
	VHADDPD      X0, X0, X0; \
	VZEROUPPER

#define SUM(load, total) load(DI, Y4); VADDPD Y4, total, total
TEXT ·sumSIMD(SB), NOSPLIT, $0-32
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	TOTAL(SUM)
	MOVSD X0, ret+24(FP)
	RET

#define DOT(load, total) load(DI, Y4); load(SI, Y5); VFMADD231PD Y4, Y5, total
TEXT ·dotSIMD(SB), NOSPLIT, $0-56
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	MOVQ y_base+24(FP), SI
	TOTAL(DOT)
	MOVSD X0, ret+48(FP)
	RET

TEXT ·prefetchLines(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), DI
	MOVQ bytes+8(FP), CX
	ADDQ DI, CX
line:
	PREFETCHT0 (DI)
	ADDQ $64, DI
	CMPQ DI, CX
	JLT  line
	RET
