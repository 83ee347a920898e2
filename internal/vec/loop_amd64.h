// AVX2 and FMA loops, four doubles at a time. The last one to three elements go through the same
// instructions under a mask, so an element's result does not depend on its position.
//
//	DI  the first slice    SI, DX  the next two    CX  the length    AX  the index    Y15  the mask
//
// Go's assembler writes the destination last: VSUBPD b, a, c is c = a - b.

DATA  lanes<>+0(SB)/8, $0
DATA  lanes<>+8(SB)/8, $1
DATA  lanes<>+16(SB)/8, $2
DATA  lanes<>+24(SB)/8, $3
GLOBL lanes<>(SB), RODATA|NOPTR, $32

// Loads and stores, of four elements or of those under the mask.
#define LOAD(base, y)      VMOVUPD (base)(AX*8), y
#define STORE(y, base)     VMOVUPD y, (base)(AX*8)
#define LOADSOME(base, y)  VMASKMOVPD (base)(AX*8), Y15, y
#define STORESOME(y, base) VMASKMOVPD y, Y15, (base)(AX*8)

// EACH runs WHOLE from AX while four elements are left, and then SOME on the rest.
#define EACH(WHOLE, SOME) \
	LEAQ         -4(CX), BX; \
	CMPQ         AX, BX; \
	JGT          rest; \
	PCALIGN      $32; \
loop: \
	WHOLE; \
	ADDQ         $4, AX; \
	CMPQ         AX, BX; \
	JLE          loop; \
rest: \
	SUBQ         AX, CX; \
	JEQ          done; \
	VMOVQ        CX, X15; \
	VPBROADCASTQ X15, Y15; \
	VPCMPGTQ     lanes<>(SB), Y15, Y15; \
	SOME; \
done:

#define FINISH(WHOLE, SOME) XORQ AX, AX; EACH(WHOLE, SOME); VZEROUPPER; RET

// UNARY maps x, in Y0, to Y0. BINARY has y in Y1 as well.
#define UNARY(OP) FINISH(LOAD(SI, Y0); OP; STORE(Y0, DI), LOADSOME(SI, Y0); OP; STORESOME(Y0, DI))
#define BINARY(OP) FINISH(LOAD(SI, Y0); LOAD(DX, Y1); OP; STORE(Y0, DI), LOADSOME(SI, Y0); LOADSOME(DX, Y1); OP; STORESOME(Y0, DI))
