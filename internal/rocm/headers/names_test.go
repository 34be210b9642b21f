package headers

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// installation returns an include folder whose main header holds the source.
func installation(source string) fstest.MapFS {
	include := fstest.MapFS{
		"hip/detail/once.h": {Data: []byte("#pragma once\n#ifdef SEEN\nint twice;\n#endif\n#define SEEN\n")},
	}
	for _, file := range requiredFiles {
		include[file] = &fstest.MapFile{}
	}
	include[requiredFiles[0]].Data = []byte(source)
	return include
}

func TestRead(t *testing.T) {
	for _, test := range []struct{ name, source, want string }{
		{"comments and strings",
			"// int a;\n/* int b;\n#define C */ const char *d = \"int e; /*\"; int f; // \\\nint g;",
			"d:variable f:variable"},
		{"platforms", "#if defined(__HIP_PLATFORM_NVIDIA__)\n#error it's CUDA\n#if 1\nint a;\n#else\nint b;\n#endif\n" +
			"#elif defined __HIP_PLATFORM_AMD__ and !defined(X)\nint c;\n#else\nint d;\n#endif", "c:variable"},
		{"arithmetic",
			"#define V (6 * 100 + 4)\n#if V >= 604L && !__has_feature(x) && (1 || 0 && 0)\nint a;\n#endif\n#undef V",
			"a:variable"},
		{"includes", "#include <stdint.h>\n#include \"detail/once.h\"\n#include <hip/detail/once.h>", "SEEN:macro"},
		{"other line ends", "\ufeff#define A \\\r\n int b;\r\n#ifdef A\r\nint c;\r\n#endif\r\n", "A:macro c:variable"},
		{"enumerators", "typedef enum [[x]] __attribute__((y)) tag : int { a = f(1, 2), b, } e; enum class s { c };",
			"a:enumerator b:enumerator e:type s:type tag:type"},
		{"fields",
			"typedef struct { union { int a; }; struct { int b : 1; } c; void (*d)(int e); char f[2], *g; } t, *p;",
			"p:type t.a:field t.c.b:field t.c:field t.d:field t.f:field t.g:field t:type"},
		{"members that are no fields",
			"struct t { public: t(int a) : b{a}, c(a) {} static int d; int e() const; int b, c; };",
			"t.b:field t.c:field t:type"},
		{"a record that points to itself", "struct t { struct t *next; };", "t.next:field t:type"},
		{"a type behind a macro", "#define t t6\ntypedef struct t { int a; } t;\nstruct u { t b; };",
			"t.a:field t6.a:field t6:type t:macro u.b.a:field u.b:field u:type"},
		{"made by macros",
			"#define M(x, ...) struct x##2 { int __VA_ARGS__; };\n#define N M\nN(v,\n a, b)\n#undef M\n#undef N",
			"v2.a:field v2.b:field v2:type"},
		{"functions",
			"extern \"C\" { int f(int a = 0); }\ntemplate <class T> static T g(T b) { int c; }\nnamespace n { int d; }",
			"f:function g:inline"},
		{"templates",
			"template <class T> struct v { T x; }; using w = v<int>; typedef v<char> y; struct z : w { int a; };",
			"v:class w:class y:class z:class"},
	} {
		t.Run(test.name, func(t *testing.T) {
			names, err := Read(installation(test.source))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for name, kind := range names {
				got = append(got, name+":"+string(kind))
			}
			slices.Sort(got)
			if diff := cmp.Diff(strings.Fields(test.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatCannotBeFollowedGivesNoList(t *testing.T) {
	for source, want := range map[string]string{
		"#include <hip/lost.h>":         "hip/lost.h",
		"#include <hip/hip_runtime.h>":  "includes itself",
		"#include NAME":                 "names no file",
		"#error no platform":            "#error no platform",
		"#if 1 ? 2 : 3\n#endif":         "cannot be evaluated",
		"#if defined\n#endif":           "cannot be evaluated",
		"#if 1\nint a;":                 "ends inside an #if",
		"#endif":                        "has no #if",
		"struct cut { int a;":           "do not pair up",
		"#define F(x) x\nF(1\n#undef F": "do not end",
	} {
		names, err := Read(installation(source))
		if err == nil || !strings.Contains(err.Error(), want) || names != nil {
			t.Errorf("%q gave %v and %v, want an error with %q", source, names, err, want)
		}
	}
}

func TestHas(t *testing.T) {
	names := Names{"plain": Type, "plain.a": Field, "plain.vector": Class}
	for name, want := range map[string][2]bool{
		"plain.a": {true, true}, "plain.b": {false, true}, "absent.a": {false, true}, "plain.vector.x": {false, false},
	} {
		if declared, known := names.Has(name); [2]bool{declared, known} != want {
			t.Errorf("%s: declared %v and known %v, want %v", name, declared, known, want)
		}
	}
	if _, known := Names(nil).Has("plain"); known {
		t.Error("an absent list knows of a name")
	}
}

func TestPacking(t *testing.T) {
	names := Names{"hipA": Enumerator, "hipT.b": Field}
	packed := names.Pack()
	if got, err := Unpack(packed); err != nil || !maps.Equal(got, names) {
		t.Errorf("got %v and %v", got, err)
	}
	huge := Names{strings.Repeat("a", maxUnpacked): Type}.Pack()
	for _, damaged := range []string{packed[:len(packed)-8], "text", huge} {
		if got, err := Unpack(damaged); err == nil {
			t.Errorf("%.40q gave %d names", damaged, len(got))
		}
	}
}
