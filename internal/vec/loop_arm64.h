// NEON loops, two doubles at a time. A last odd element goes through the same instructions in the lower lane,
// with 0 in the upper one, so an element's result does not depend on its position.
//
//	R0 to R8  the slices, in the order of the arguments    R9  the length in bytes    R10  the offset in bytes
//
// Go's assembler writes the destination last: VFSUB b, a, c is c = a - b. Loads and stores call register Vn Fn.

// Loads and stores, of two elements or of one. The assembler has no register offset for FMOVQ, so they use R16.
#define LOAD(base, f)     ADD R10, base, R16; FMOVQ (R16), f
#define STORE(f, base)    ADD R10, base, R16; FMOVQ f, (R16)
#define LOADONE(base, f)  FMOVD (base)(R10), f
#define STOREONE(f, base) FMOVD f, (base)(R10)

#define COPY(from, to) VMOV from.B16, to.B16
#define CLEAR(v)       VEOR v.B16, v.B16, v.B16

// REPLACE copies the lanes of from to to where mask is set.
#define REPLACE(mask, from, to) VBIT mask.B16, from.B16, to.B16

// START converts the length in R9 to bytes, and clears the offset.
#define START LSL $3, R9; MOVD ZR, R10

// SEQUENTIAL runs BODY for every pair of elements. The length is even.
#define SEQUENTIAL(BODY) \
	START; \
	CBZ R9, done; \
loop: \
	BODY; \
	ADD $16, R10; \
	CMP R9, R10; \
	BLT loop; \
done:

// EACH runs PAIR from R10 while two elements are left, and then ONE if one is.
#define EACH(PAIR, ONE) \
	AND  $~15, R9, R11; \
	CMP  R11, R10; \
	BGE  rest; \
loop: \
	PAIR; \
	ADD  $16, R10; \
	CMP  R11, R10; \
	BLT  loop; \
rest: \
	TBZ  $3, R9, done; \
	ONE; \
done:

#define FINISH(PAIR, ONE) START; EACH(PAIR, ONE); RET

// LOOP runs BODY(load, store) on every element, and returns.
#define LOOP(BODY) FINISH(BODY(LOAD, STORE), BODY(LOADONE, STOREONE))

// UNARY maps x, in V0, to V0. BINARY has y in V1 as well.
#define UNARY(OP) FINISH(LOAD(R1, F0); OP; STORE(F0, R0), LOADONE(R1, F0); OP; STOREONE(F0, R0))
#define BINARY(OP) FINISH(LOAD(R1, F0); LOAD(R2, F1); OP; STORE(F0, R0), LOADONE(R1, F0); LOADONE(R2, F1); OP; STOREONE(F0, R0))
