#include "go_asm.h"
#include "textflag.h"

// The lengths are multiples of 4, and of 8 for dot4. CX is the length and AX the index.

// POINTERS loads the base addresses of an array of four slices.
#define POINTERS(array, a, b, c, d) MOVQ 0(array), a; MOVQ 24(array), b; MOVQ 48(array), c; MOVQ 72(array), d

// SEQUENTIAL runs BODY for every group of width elements.
#define SEQUENTIAL(BODY, width) \
	XORQ    AX, AX; \
	TESTQ   CX, CX; \
	JEQ     done; \
	PCALIGN $32; \
loop: \
	BODY; \
	ADDQ    width, AX; \
	CMPQ    AX, CX; \
	JLT     loop; \
done:

// STRIDED runs BODY for every group of four elements, in passes with a step of scatterStride.
#define STRIDED(BODY) \
	XORQ AX, AX; \
pass: \
	CMPQ AX, CX; \
	JGE  done; \
loop: \
	BODY; \
	ADDQ $const_scatterStride, AX; \
	CMPQ AX, CX; \
	JLT  loop; \
	ADDQ $4, AX; \
	ANDQ $(const_scatterStride-1), AX; \
	JNE  pass; \
done:

#define LOADINDICES MOVL 0(DX)(AX*4), R8; MOVL 4(DX)(AX*4), R9; MOVL 8(DX)(AX*4), R10; MOVL 12(DX)(AX*4), R11

// Scalar loads are as fast as VGATHERDPD on Intel's processors, and faster on AMD's.
#define GATHER \
	LOADINDICES; \
	VMOVSD      (SI)(R8*8), X0; \
	VMOVSD      (SI)(R10*8), X1; \
	VMOVHPD     (SI)(R9*8), X0, X0; \
	VMOVHPD     (SI)(R11*8), X1, X1; \
	VINSERTF128 $1, X1, Y0, Y0; \
	VADDPD      (DI)(AX*8), Y0, Y0; \
	VMOVUPD     Y0, (DI)(AX*8)

TEXT ·gatherAddSIMD(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ table_base+24(FP), SI
	MOVQ index_base+48(FP), DX
	SEQUENTIAL(GATHER, $4)
	VZEROUPPER
	RET

#define SCATTERONE(k, index) VMOVSD (8*k)(DI)(AX*8), X0; VADDSD (SI)(index*8), X0, X0; VMOVSD X0, (SI)(index*8)
#define SCATTER LOADINDICES; SCATTERONE(0, R8); SCATTERONE(1, R9); SCATTERONE(2, R10); SCATTERONE(3, R11)

TEXT ·scatterAddSIMD(SB), NOSPLIT, $0-72
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	MOVQ table_base+24(FP), SI
	MOVQ index_base+48(FP), DX
	STRIDED(SCATTER)
	RET

// TRANSPOSE transposes the 4 by 4 matrix in Y0 to Y3. It uses Y4 to Y7.
#define TRANSPOSE \
	VUNPCKLPD  Y1, Y0, Y4; \
	VUNPCKHPD  Y1, Y0, Y5; \
	VUNPCKLPD  Y3, Y2, Y6; \
	VUNPCKHPD  Y3, Y2, Y7; \
	VINSERTF128 $1, X6, Y4, Y0; \
	VINSERTF128 $1, X7, Y5, Y1; \
	VPERM2F128 $0x31, Y6, Y4, Y2; \
	VPERM2F128 $0x31, Y7, Y5, Y3

// ROWOFFSET sets BX to the byte offset of the row of the table for element AX+k.
#define ROWOFFSET(k) MOVL (4*k)(DX)(AX*4), BX; SHLQ $5, BX

#define LOADROW(k, y) ROWOFFSET(k); VMOVUPD (SI)(BX*1), y
#define ADDPRODUCT(y, dst, x) VMOVUPD (x)(AX*8), Y4; VFMADD213PD (dst)(AX*8), Y4, y; VMOVUPD y, (dst)(AX*8)
#define GATHER4 \
	LOADROW(0, Y0); LOADROW(1, Y1); LOADROW(2, Y2); LOADROW(3, Y3); \
	TRANSPOSE; \
	ADDPRODUCT(Y0, R8, R12); ADDPRODUCT(Y1, R9, R13); ADDPRODUCT(Y2, R10, R14); ADDPRODUCT(Y3, R11, DI)

TEXT ·gatherAddMul4SIMD(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), AX
	POINTERS(AX, R8, R9, R10, R11)
	MOVQ x+8(FP), AX
	POINTERS(AX, R12, R13, R14, DI)
	MOVQ table_base+16(FP), SI
	MOVQ index_base+40(FP), DX
	MOVQ index_len+48(FP), CX
	SEQUENTIAL(GATHER4, $4)
	VZEROUPPER
	RET

#define PRODUCT(y, a, b) VMOVUPD (a)(AX*8), y; VMULPD (b)(AX*8), y, y
#define ADDTOROW(k, y) ROWOFFSET(k); VADDPD (SI)(BX*1), y, y; VMOVUPD y, (SI)(BX*1)
#define SCATTER4 \
	PRODUCT(Y0, R8, R12); PRODUCT(Y1, R9, R13); PRODUCT(Y2, R10, R14); PRODUCT(Y3, R11, DI); \
	TRANSPOSE; \
	ADDTOROW(0, Y0); ADDTOROW(1, Y1); ADDTOROW(2, Y2); ADDTOROW(3, Y3)

TEXT ·scatterAddMul4SIMD(SB), NOSPLIT, $0-64
	MOVQ x+0(FP), AX
	POINTERS(AX, R8, R9, R10, R11)
	MOVQ y+8(FP), AX
	POINTERS(AX, R12, R13, R14, DI)
	MOVQ table_base+16(FP), SI
	MOVQ index_base+40(FP), DX
	MOVQ index_len+48(FP), CX
	STRIDED(SCATTER4)
	VZEROUPPER
	RET

#define AXPY4 \
	VMOVUPD     (DI)(AX*8), Y0; \
	VFMADD231PD (R8)(AX*8), Y4, Y0; \
	VFMADD231PD (R9)(AX*8), Y5, Y0; \
	VFMADD231PD (R10)(AX*8), Y6, Y0; \
	VFMADD231PD (R11)(AX*8), Y7, Y0; \
	VMOVUPD     Y0, (DI)(AX*8)

TEXT ·axpy4SIMD(SB), NOSPLIT, $0-40
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         a+24(FP), AX
	VBROADCASTSD 0(AX), Y4
	VBROADCASTSD 8(AX), Y5
	VBROADCASTSD 16(AX), Y6
	VBROADCASTSD 24(AX), Y7
	MOVQ         x+32(FP), AX
	POINTERS(AX, R8, R9, R10, R11)
	SEQUENTIAL(AXPY4, $4)
	VZEROUPPER
	RET

#define DOTSTEP(offset, a, b, c, d) \
	VMOVUPD     offset(DI)(AX*8), Y8; \
	VFMADD231PD offset(R8)(AX*8), Y8, a; \
	VFMADD231PD offset(R9)(AX*8), Y8, b; \
	VFMADD231PD offset(R10)(AX*8), Y8, c; \
	VFMADD231PD offset(R11)(AX*8), Y8, d
#define DOT4 DOTSTEP(0, Y0, Y1, Y2, Y3); DOTSTEP(32, Y4, Y5, Y6, Y7)

TEXT ·dot4SIMD(SB), NOSPLIT, $0-40
	MOVQ    x_base+0(FP), DI
	MOVQ    x_len+8(FP), CX
	MOVQ    y+32(FP), AX
	POINTERS(AX, R8, R9, R10, R11)
	VXORPD  Y0, Y0, Y0
	VXORPD  Y1, Y1, Y1
	VXORPD  Y2, Y2, Y2
	VXORPD  Y3, Y3, Y3
	VXORPD  Y4, Y4, Y4
	VXORPD  Y5, Y5, Y5
	VXORPD  Y6, Y6, Y6
	VXORPD  Y7, Y7, Y7
	SEQUENTIAL(DOT4, $8)
	VADDPD  Y4, Y0, Y0
	VADDPD  Y5, Y1, Y1
	VADDPD  Y6, Y2, Y2
	VADDPD  Y7, Y3, Y3
	TRANSPOSE
	VADDPD  Y1, Y0, Y0
	VADDPD  Y3, Y2, Y2
	VADDPD  Y2, Y0, Y0
	MOVQ    dots+24(FP), AX
	VMOVUPD Y0, (AX)
	VZEROUPPER
	RET
