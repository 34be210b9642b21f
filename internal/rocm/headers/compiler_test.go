package headers

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// Each release's list must hold nothing that the compiler refuses, and lack nothing that the compiler found.
func TestNamesAgreeWithACompiler(t *testing.T) {
	testrig.Slow(t)
	for _, runtime := range testrig.Runtimes(t) {
		t.Run(runtime.Release, func(t *testing.T) {
			names, err := Read(os.DirFS(runtime.Include()))
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%d names, packed into %d bytes", len(names), len(names.Pack()))
			object := filepath.Join(t.TempDir(), "uses.o")
			compile(t, runtime.Include(), uses(names), "-c", "-o", object, "-g", "-fno-eliminate-unused-debug-types")
			text := compile(t, runtime.Include(), "", "-E", "-dD")
			found := slices.Concat(compiledTypes(t, object), definedMacros(text))
			for _, call := range hipFunction.FindAllStringSubmatch(text, -1) {
				found = append(found, call[1])
			}
			if len(found) < 1500 {
				t.Fatalf("the compiler found only %d names", len(found))
			}
			lacking := slices.DeleteFunc(found, func(name string) bool {
				declared, known := names.Has(name)
				return declared || !known
			})
			if len(lacking) > 0 {
				t.Errorf("the list lacks %v", lacking)
			}
		})
	}
}

var hipFunction = regexp.MustCompile(`(?m)^(?:hipError_t|hiprtcResult) (hip[[:alnum:]]\w*)\(`)

func compile(t *testing.T, include, source string, flags ...string) string {
	t.Helper()
	prelude := "template <int, class... T> void pArgs(T...);\n" // hip_ext.h calls it, and only hipcc gets to see it.
	for _, file := range slices.Concat(requiredFiles, optionalFiles) {
		if _, err := os.Stat(filepath.Join(include, file)); err == nil {
			prelude += "#include <" + file + ">\n"
		}
	}
	flags = append(flags, "-w", "-std=c++17", "-D__HIP_PLATFORM_AMD__", "-D__HIP_PLATFORM_HCC__", "-I", include)
	compiler := exec.CommandContext(t.Context(), testrig.Need(t, "g++"), append(flags, "-x", "c++", "-")...)
	compiler.Stdin = strings.NewReader(prelude + source)
	output, err := compiler.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%.2000s", err, output)
	}
	return string(output)
}

// uses returns code that compiles only if every name is what the list says.
func uses(names Names) string {
	var code strings.Builder
	for name, kind := range names {
		owner, path, isField := strings.Cut(name, ".")
		switch {
		case isField:
			fmt.Fprintf(&code, "static_assert(sizeof(decltype(((%s *)0)->%s) *) > 0);\n", owner, path)
		case kind == Macro:
			fmt.Fprintf(&code, "#ifndef %s\n#error %[1]s is no macro\n#endif\n", name)
		case kind == Enumerator:
			fmt.Fprintf(&code, "static_assert(__is_enum(decltype(%s)));\n", name)
		case kind == Type:
			fmt.Fprintf(&code, "static_assert(sizeof(%s *) > 0);\n", name)
		default:
			fmt.Fprintf(&code, "namespace uses { using ::%s; }\n", name)
		}
	}
	return code.String()
}

// definedMacros returns the macros that HIP's files leave defined, from the output of -E -dD.
func definedMacros(text string) []string {
	var macros []string
	inHIP := false
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.Replace(line, "(", " ", 1))
		switch {
		case len(words) > 2 && words[0] == "#":
			inHIP = strings.Contains(words[2], "/hip/")
		case len(words) > 1 && words[0] == "#define" && inHIP:
			macros = append(macros, words[1])
		case len(words) > 1 && words[0] == "#undef":
			macros = slices.DeleteFunc(macros, func(name string) bool { return name == words[1] })
		}
	}
	return macros
}

// compiledTypes returns the types, enumerators and fields of HIP's files, from an object's debug information.
func compiledTypes(t *testing.T, object string) []string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := elf.Open(object)
	check(err)
	defer file.Close()
	data, err := file.DWARF()
	check(err)
	entries := data.Reader()
	unit, err := entries.Next()
	check(err)
	table, err := data.LineReader(unit)
	check(err)

	var names []string
	for {
		entry, err := entries.Next()
		check(err)
		if entry == nil {
			return names
		}
		entries.SkipChildren()
		index, placed := entry.Val(dwarf.AttrDeclFile).(int64)
		name, _ := entry.Val(dwarf.AttrName).(string)
		if !placed || !strings.Contains(table.Files()[index].Name, "/hip/") || entry.Tag == dwarf.TagNamespace {
			continue
		}
		if name, _, _ = strings.Cut(name, "<"); isName(name) && !strings.HasPrefix(name, "operator") {
			names = append(names, name)
		}
		if described, err := data.Type(entry.Offset); err == nil { // It is an error for what is no C type.
			names = append(names, members(name, described)...)
		}
	}
}

// members returns the enumerators of a type, or its fields under a name.
func members(name string, described dwarf.Type) []string {
	var names []string
	switch described := described.(type) {
	case *dwarf.TypedefType:
		return members(name, described.Type)
	case *dwarf.EnumType:
		for _, value := range described.Val {
			if !strings.Contains(name, ".") {
				names = append(names, value.Name)
			}
		}
	case *dwarf.StructType:
		for _, member := range described.Field {
			if name != "" {
				path := strings.TrimSuffix(name+"."+member.Name, ".")
				names = append(append(names, path), members(path, member.Type)...)
			}
		}
	}
	return names
}

func BenchmarkRead(b *testing.B) {
	include := os.DirFS(testrig.Runtimes(b)[3].Include())
	for b.Loop() {
		names, err := Read(include)
		if err != nil {
			b.Fatal(err)
		}
		names.Pack()
	}
}
