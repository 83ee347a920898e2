// The constants of exp and log, each repeated to fill the widest vector.

#define CONST(name, value) \
	DATA  name<>+0(SB)/8, value; \
	DATA  name<>+8(SB)/8, value; \
	DATA  name<>+16(SB)/8, value; \
	DATA  name<>+24(SB)/8, value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

CONST(zero, $0)
CONST(half, $0.5)
CONST(one, $1.0)
CONST(two, $2.0)
CONST(signBit, $0x8000000000000000)
CONST(inf, $0x7ff0000000000000)
CONST(minusInf, $0xfff0000000000000)
CONST(ln2High, $0x3fe62e42fee00000) // 32 bits of log 2, so that its product with an exponent is exact
CONST(ln2Low, $1.90821492927058770002e-10)

CONST(log2e, $1.4426950408889634)
CONST(expLowest, $-745.2)
CONST(expHighest, $710.0)
CONST(rounder, $0x43380000000007fe) // 1.5 * 2^52 + 2046: adding it leaves k and two exponent biases in the low bits

// (exp(r) - 1 - r)/r², interpolated at the Chebyshev nodes of |r| <= 0.3466. expN multiplies r^N.
CONST(exp2, $0.5000000000000001)
CONST(exp3, $0.16666666666666669)
CONST(exp4, $0.041666666666624136)
CONST(exp5, $0.008333333333330063)
CONST(exp6, $0.001388888891720967)
CONST(exp7, $0.00019841269863050506)
CONST(exp8, $2.4801521302241082e-05)
CONST(exp9, $2.7557268464831627e-06)
CONST(exp10, $2.7620085455018414e-07)
CONST(exp11, $2.510038319586702e-08)

CONST(sqrtHalf, $0x3fe6a09e667f3bcd)
CONST(sqrtHalfToOne, $0x00095f619980c433) // the bits of 1 less those of sqrtHalf
CONST(fraction, $0x000fffffffffffff)
CONST(twoTo52, $0x4330000000000000)
CONST(twoTo52AndBias, $0x43300000000003ff)
CONST(smallestNormal, $0x0010000000000000)
CONST(fiftyTwo, $52.0)

// (2 atanh(s) - 2s)/s³ in s², interpolated at the Chebyshev nodes of [0, 0.02944]. logN multiplies s^N.
CONST(log3, $0.666666666666667)
CONST(log5, $0.3999999999989945)
CONST(log7, $0.28571428626001427)
CONST(log9, $0.22222211130560726)
CONST(log11, $0.18182889433757515)
CONST(log13, $0.15331711346672997)
CONST(log15, $0.14616576421644387)

// (2 atanh(t/2) - t)/t³ in t², interpolated at the Chebyshev nodes of [0, 4/9]. unitN multiplies t^N.
CONST(unit3, $0.08333333333333333)
CONST(unit5, $0.012500000000004558)
CONST(unit7, $0.0022321428568053718)
CONST(unit9, $0.00043402778744976297)
CONST(unit11, $8.877826873111747e-05)
CONST(unit13, $1.8781213458201444e-05)
CONST(unit15, $4.063154360856609e-06)
CONST(unit17, $9.156091926262446e-07)
CONST(unit19, $1.6786076519288395e-07)
CONST(unit21, $7.707617574664846e-08)
