#include "textflag.h"

// In each loop, len(x) is a positive multiple of 8.

#define LESS_EQUAL $0x12
#define GREATER    $0x1e

// A true comparison is the integer -1, so subtracting it counts.
TEXT ·countBelowSIMD(SB), NOSPLIT, $0-40
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSD limit+24(FP), Y8
	VPXOR        Y0, Y0, Y0
	VPXOR        Y1, Y1, Y1
	PCALIGN      $32

loop:
	VCMPPD GREATER, (SI), Y8, Y2
	VCMPPD GREATER, 32(SI), Y8, Y3
	VPSUBQ Y2, Y0, Y0
	VPSUBQ Y3, Y1, Y1
	ADDQ   $64, SI
	SUBQ   $8, CX
	JNE    loop

	VPADDQ       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPUNPCKHQDQ  X0, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, ret+32(FP)
	VZEROUPPER
	RET

// Each step stores eight indices and keeps those that the mask selects. DX never exceeds the elements already read,
// so the store stays inside buffer.
TEXT ·findInRangeSIMD(SB), NOSPLIT, $0-80
	MOVQ         buffer_base+0(FP), DI
	MOVQ         x_base+24(FP), SI
	MOVQ         x_len+32(FP), CX
	VBROADCASTSD low+48(FP), Y8
	VBROADCASTSD high+56(FP), Y9
	MOVQ         table+64(FP), R8
	MOVQ         $8, AX
	VMOVQ        AX, X7
	VPBROADCASTD X7, Y7
	VPXOR        Y6, Y6, Y6 // the index of the step's first element
	XORQ         DX, DX
	PCALIGN      $32

loop:
	VCMPPD    LESS_EQUAL, (SI), Y8, Y0
	VCMPPD    GREATER, (SI), Y9, Y1
	VCMPPD    LESS_EQUAL, 32(SI), Y8, Y2
	VCMPPD    GREATER, 32(SI), Y9, Y3
	VANDPD    Y1, Y0, Y0
	VANDPD    Y3, Y2, Y2
	VMOVMSKPD Y0, AX
	VMOVMSKPD Y2, BX
	SHLL      $4, BX
	ORL       BX, AX
	VPMOVZXBD (R8)(AX*8), Y0
	VPADDD    Y6, Y0, Y0
	VMOVDQU   Y0, (DI)(DX*4)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	VPADDD    Y7, Y6, Y6
	ADDQ      $64, SI
	SUBQ      $8, CX
	JNE       loop

	MOVQ DX, ret+72(FP)
	VZEROUPPER
	RET

TEXT ·multiplyComplementsSIMD(SB), NOSPLIT, $0-40
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSD a+24(FP), Y8
	MOVQ         $0x3ff0000000000000, AX
	VMOVQ        AX, X9
	VBROADCASTSD X9, Y9
	VMOVAPD      Y9, Y0
	VMOVAPD      Y9, Y1

loop:
	VMOVAPD      Y9, Y2
	VMOVAPD      Y9, Y3
	VFNMADD231PD (SI), Y8, Y2
	VFNMADD231PD 32(SI), Y8, Y3
	VMULPD       Y2, Y0, Y0
	VMULPD       Y3, Y1, Y1
	ADDQ         $64, SI
	SUBQ         $8, CX
	JNE          loop

	VMULPD       Y1, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VMULPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VMULSD       X1, X0, X0
	VMOVSD       X0, ret+32(FP)
	VZEROUPPER
	RET
