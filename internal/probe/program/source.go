package program

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	notCode    = lazyregexp.New(`(?s)//[^\n]*|/\*.*?\*/|R"\w*\(.*?\)\w*"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
	deviceCode = lazyregexp.New(`\b__(global|device|constant|managed)__\b|<<<`)
	openMP     = lazyregexp.New(`(?m)^\s*#\s*include\s*[<"]omp\.h`)
	// startsCommand matches the calls that search for a command or run the shell, and the paths of commands.
	startsCommand = lazyregexp.New(`\b(system|popen|exec[lv]pe?|posix_spawnp)\s*\(|"(/usr)?/bin/`)
	// outsideFile matches an #include that reaches beyond the given files and the compiler's own.
	outsideFile = lazyregexp.New(`#\s*(include|embed)\s*["<](/|\.\./)`)

	cxxStandard = lazyregexp.New(`^--?std=(c|gnu)\+\+`)
	// deviceFlag matches the flags that only a compiler of device code knows.
	deviceFlag = lazyregexp.New(`^-(f(no-)?(gpu|hip|cuda)-|` +
		`m(no-)?(unsafe-fp-atomics|wavefrontsize64|cumode)|mcode-object|-hip-link)`)
	// suppliedFlag matches what a command line from a bug report has, and each cell decides for itself.
	suppliedFlag = lazyregexp.New(`^(--offload-arch=|--amdgpu-target=|-lamdhip64$|-lhiprtc$)`)
)

// filesOf returns the program's file, then those that go with it.
func filesOf(source wire.Build) []results.File {
	return append([]results.File{{Name: path.Base(source.Name), Text: source.Source}}, source.With...)
}

func anyFile(source wire.Build, holds func(results.File) bool) bool {
	return slices.ContainsFunc(filesOf(source), holds)
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// isCompiled reports whether a file that goes with a program is a source of its own. One whose name the program
// quotes is not: the program includes it, or reads it for hiprtc.
func isCompiled(source wire.Build, file results.File) bool {
	isQuoted := strings.Contains(source.Source, `"`+file.Name+`"`) ||
		strings.Contains(source.Source, `"./`+file.Name+`"`)
	return hasExtension(file.Name, ".c", ".cc", ".cpp", ".cxx", ".hip", ".cu") && !isQuoted
}

func hasDeviceCode(source wire.Build) bool {
	return anyFile(source, func(file results.File) bool {
		return deviceCode().MatchString(notCode().ReplaceAllString(file.Text, " "))
	})
}

// NeedsClang reports whether a program needs its release's own compiler: for device code, or for OpenMP, whose
// library no runtime brings.
func NeedsClang(source wire.Build) bool {
	isHIP := func(file results.File) bool { return hasExtension(file.Name, ".hip", ".cu") }
	return hasDeviceCode(source) || anyFile(source, isHIP) || slices.Contains(userFlags(source), "-fopenmp")
}

// NeedsShell reports whether a program seems to run the shell or other commands.
func NeedsShell(source wire.Build) bool {
	return anyFile(source, func(file results.File) bool { return startsCommand().MatchString(file.Text) })
}

// IsSelfContained reports whether the build reads none of this machine's files, so that it can be kept for later.
func IsSelfContained(source wire.Build) bool {
	return !strings.Contains(strings.Join(source.Flags, " "), "/") &&
		!anyFile(source, func(file results.File) bool { return outsideFile().MatchString(file.Text) })
}

// userFlags returns a fresh copy of the flags that the user gave or the source implies.
func userFlags(source wire.Build) []string {
	flags := slices.DeleteFunc(slices.Clone(source.Flags), suppliedFlag().MatchString)
	if anyFile(source, func(file results.File) bool { return openMP().MatchString(file.Text) }) {
		flags = append(flags, "-fopenmp")
	}
	return flags
}

// moduleName returns the name by which the program loads a file as a code object: "fill.co" for fill.hip or
// fill.hip.cpp. It returns "" for a file that is linked into the program.
func moduleName(source wire.Build, file results.File) string {
	if file.Name == path.Base(source.Name) {
		return ""
	}
	stem, _, _ := strings.Cut(path.Base(file.Name), ".")
	mention := regexp.MustCompile(`"(?:\./)?(` + regexp.QuoteMeta(stem) + `\.(?:co|code|hsaco))"`)
	if match := mention.FindStringSubmatch(source.Source); match != nil {
		return match[1]
	}
	return ""
}
