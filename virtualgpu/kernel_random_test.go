//go:build linux

package virtualgpu

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A form is an expression whose value is defined for all operands. In it, $T stands for an operand of the result's
// type, $U for the unsigned type of that size, and $ with a type's name, such as $u32, for an operand of that type.
// $small is a constant below 32, and $test a condition.
var (
	integerForms = []string{
		"(u64)$T + $T", "(u64)$T - $T", "(u64)$T * $T", "(u64)$T * $T + $T", "(u64)$T + $T + $T", "-(u64)$T",
		"$T & $T", "$T | $T", "$T ^ $T", "~$T & $T", "~($T ^ $T)", "($T & $T) | $T", "$T ^ $T ^ $T",
		"(u64)$T << $u8 % BITS", "$T >> $u8 % BITS", "((u64)$T << $small) + $T", "($T >> $small % BITS) & 0x1ff",
		"ROTATE($U, $u8 % BITS, BITS)", "$T / DIVISOR($T)", "$T % DIVISOR($T)", "$T / 7", "$T % 10",
		"LEAST($T, $T)", "MOST($T, $T)", "LEAST(MOST($T, $T), $T)", "MOST(MOST($T, $T), $T)", "LEAST(MOST($T, 3), 99)",
		"$test ? $T : $T", "(u64)$T + $test", "(u64)$T - $test", "(u64)$u32 * $u32 >> 32", "(i64)$i32 * $i32 >> 32",
		"(i64)$i16 * $i16 + $i32", "(u64)($u32 & 0xffffff) * ($u32 >> 8)", "(unsigned __int128)$u64 * $u64 >> 64",
		"__builtin_popcountll($U)", "__builtin_clzll($U | 1)", "__builtin_ctzll($U | 1ull << 40)",
		"__builtin_bswap32($u32)", "(u32)$u8 << 24 | (u32)$u8 << 8 | $u8", "(u32)$u16 << 16 | $u16",
		"LEAST((u64)$U + $U, (U)-1)", "WHOLE($f32, 127)", "WHOLE($f32, 2e9)", "WHOLE($f64, 9e18)", "WHOLE($f16, 3e4)",
		"$i8", "$u8", "$i16", "$u16", "$i32", "$u32", "$u64 >> 32",
	}
	// Halves are computed as floats, because a host may otherwise keep them wider than they are.
	floatForms = []string{
		"(W)$T + $T", "(W)$T - $T", "(W)$T * $T", "(W)$T / $T", "-(W)$T * F(fabs)($T)", "(W)$T * 0.5f", "(W)$T + 1.75f",
		"F(floor)($T)", "F(ceil)($T)", "F(trunc)($T)", "F(rint)($T)", "F(sqrt)(F(fabs)($T) + 1)",
		"F(fmin)($T, $T) + 0.0f", "F(fmax)($T, $T) + 0.0f", "F(fmax)(F(fmax)($T, $T), $T) + 0.0f",
		"$test ? $T : $T", "(W)$i32", "(W)$u32", "(W)$i64", "(W)$u64", "(W)$u8", "(W)$i16",
		"(W)$f16", "(W)$f32", "(W)$f64",
	}
	wideFloatForms = []string{"F(fma)($T, $T, $T)", "F(fma)(-$T, $T, 2)", "LDEXP((W)$T, $i8)", "F(copysign)($T, $i32)"}
	floatTests     = []string{"$T < $T", "$T >= $T", "!($T > $T)", "$T != $T", "$T == $T", "__builtin_isinf((W)$T) != 0"}
	integerTests   = []string{"$T < $T", "$T >= $T", "$T > 40", "$T == $T", "($T & 4) != 0"}

	valueTypes  = []string{"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f16", "f32", "f64"}
	commonTypes = append([]string{"u32", "i32", "f32", "f32", "f16", "f64"}, valueTypes...)
	placeholder = regexp.MustCompile(`\$\w+|\b(BITS|U|W)\b|\bF\(\w+\)`)
)

const generatedPrelude = `#include "common.h"
#ifdef __cplusplus
#define LDEXP ldexp // clang 15 has no builtin for it.
#else
#define LDEXP __builtin_ldexp
#endif
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define ROTATE(a, count, bits) ((u64)(a) << (count) | (a) >> (bits - (count)) % bits)
#define DIVISOR(a) ((i64)(a) == 0 || (i64)(a) == -1 ? 3 : (a))
#define WHOLE(a, limit) ((a) > -(limit) && (a) < (limit) ? (i64)(a) : 1)
`

// A generator writes a function that is both C and HIP. Each statement makes a variable and stores its bits.
type generator struct {
	*rand.Rand
	text      strings.Builder
	variables map[string][]string // by type
	count     int
}

func (g *generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *generator) fill(form, kind string) string {
	wide, suffix := "f32", "f"
	if kind == "f64" {
		wide, suffix = "f64", ""
	}
	return placeholder.ReplaceAllStringFunc(form, func(word string) string {
		switch word {
		case "BITS":
			return kind[1:]
		case "U":
			return "u" + kind[1:]
		case "W":
			return wide
		case "$T":
			return g.pick(g.variables[kind])
		case "$U":
			return g.pick(g.variables["u"+kind[1:]])
		case "$small":
			return fmt.Sprint(g.IntN(32))
		case "$test":
			return g.test()
		}
		if name, isFunction := strings.CutPrefix(word, "F("); isFunction {
			return "__builtin_" + strings.TrimSuffix(name, ")") + suffix
		}
		return g.pick(g.variables[word[1:]])
	})
}

func (g *generator) test() string {
	kind := g.pick(valueTypes)
	if kind[0] == 'f' {
		return "(" + g.fill(g.pick(floatTests), kind) + ")"
	}
	return "(" + g.fill(g.pick(integerTests), kind) + ")"
}

func (g *generator) expression(kind string) string {
	forms := integerForms
	if kind[0] == 'f' {
		forms = floatForms
		if kind != "f16" && g.IntN(8) == 0 {
			forms = wideFloatForms
		}
	}
	value := fmt.Sprintf("(%s)(%s)", kind, g.fill(g.pick(forms), kind))
	if kind == "f16" {
		// LLVM compiles a product that is rounded to a half as a*b+0, which loses the sign of a zero.
		return "(f16)(" + value + " + (f16)0)"
	}
	return value
}

// define makes a variable. One in four is then changed in a branch or a loop, so that lanes go different ways.
func (g *generator) define(kind, value string, mayChange bool) {
	name := fmt.Sprint("v", g.count)
	fmt.Fprintf(&g.text, "  %s %s = %s;\n", kind, name, value)
	g.variables[kind] = append(g.variables[kind], name)
	if choice := g.IntN(8); mayChange && choice == 0 {
		fmt.Fprintf(&g.text, "  if %s %s = %s;\n", g.test(), name, g.expression(kind))
	} else if mayChange && choice == 1 {
		rounds := g.pick(g.variables["u8"][:2])
		sum := name + " + " + g.expression(kind)
		if kind[0] != 'f' {
			sum = "(u64)" + sum // A signed sum must not overflow.
		}
		fmt.Fprintf(&g.text, "  for (u32 i = %s %% 5; i > 0; i--) %s = %s;\n", rounds, name, sum)
	}
	if kind[0] == 'f' {
		name = fmt.Sprintf("bits_of_%s(%s)", kind, name)
	}
	fmt.Fprintf(&g.text, "  out[%d] = %s;\n", g.count, name)
	g.count++
}

// randomFunction returns the source of generated(in, out), with so many statements after those that read the inputs.
func randomFunction(seed uint64, statements int) string {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), variables: map[string][]string{}}
	const inputsOfEachType = 3
	for range inputsOfEachType {
		for _, kind := range valueTypes {
			value := fmt.Sprintf("in[%d]", g.count)
			if kind[0] == 'f' {
				value = fmt.Sprintf("quiet_%s(%s)", kind, value)
			}
			g.define(kind, value, false)
		}
	}
	inputs := g.count
	for range statements {
		kind := g.pick(commonTypes)
		g.define(kind, g.expression(kind), true)
	}
	return fmt.Sprintf("%senum { INPUTS = %d, OUTPUTS = %d };\n"+
		"BOTH void generated(const u64 *__restrict in, u64 *__restrict out) {\n%s}\n",
		generatedPrelude, inputs, g.count, &g.text)
}
