package hip

import (
	"fmt"
	"strings"
)

// Code returns the statements of p without comments: all that p does and checks, and nothing else.
func (p *Program) Code() string {
	var code strings.Builder
	write(&code, p.steps, "", false)
	return code.String()
}

// Source returns p as a C++ program that sets the NAME=value variables of env first.
func (p *Program) Source(env []string) string {
	var body strings.Builder
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&body, "  setenv(%q, %q, 1);\n", name, value)
	}
	write(&body, p.steps, "  ", true)

	var includes, helpers strings.Builder
	for _, s := range supports {
		if !strings.Contains(body.String(), s.use) {
			continue
		}
		if !strings.Contains(includes.String(), s.includes) {
			includes.WriteString(s.includes)
		}
		if s.code != "" {
			helpers.WriteString("\n" + s.code)
		}
	}
	failure := "1;"
	if p.hasSetup {
		failure = "77; // until the set-up is done"
	}
	return headers + includes.String() + "\nstatic hipError_t status;\nstatic int failure = " + failure + "\n" +
		helpers.String() + "\nint main() {\n" + body.String() + "  puts(\"The claim holds.\");\n}\n"
}

func write(out *strings.Builder, steps []step, indent string, notes bool) {
	for _, s := range steps {
		if s.code == "" {
			continue
		}
		out.WriteString(indent + s.code)
		if notes && s.note != "" {
			out.WriteString(" // " + s.note)
		}
		out.WriteString("\n")
		if s.end != "" {
			write(out, s.body, indent+"  ", notes)
			out.WriteString(indent + s.end + "\n")
		}
	}
}
