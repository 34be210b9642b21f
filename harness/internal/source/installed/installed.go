// Package installed provides an installation that is already on this machine, such as a cluster's module.
package installed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// Provider implements provider.Provider.
type Provider struct{}

// Serves implements provider.Provider.
func (Provider) Serves(r config.Runtime) bool { return r.Path != "" }

// Entry implements provider.Provider.
func (Provider) Entry(string, config.Runtime) string { return "" }

// Fetch implements provider.Provider.
func (Provider) Fetch(ctx context.Context, request provider.Request) (provider.Runtime, error) {
	var runtime provider.Runtime
	lookup := os.LookupEnv
	if lines := request.Runtime.Setup; len(lines) > 0 {
		variables, err := setUp(ctx, lines)
		if err != nil {
			return provider.Runtime{}, err
		}
		lookup = func(name string) (string, bool) {
			value, set := variables[name]
			return value, set
		}
		runtime.Env = []string{"PATH=" + variables["PATH"], "LD_LIBRARY_PATH=" + variables["LD_LIBRARY_PATH"]}
	}
	prefix, err := provider.Expand(request.Runtime.Path, lookup)
	if err != nil {
		return provider.Runtime{}, err
	}
	tree, err := rocm.Find(prefix)
	if err != nil {
		return provider.Runtime{}, err
	}
	runtime.Prefix = prefix
	runtime.ID, err = rocm.HashFile(tree.Library)
	return runtime, err
}

// setUp runs lines in a login shell, where clusters define `module`, and returns the environment that they leave.
func setUp(ctx context.Context, lines []string) (map[string]string, error) {
	const marker = "\x00hipmatrix\x00" // whatever a profile prints comes before it
	var script strings.Builder
	script.WriteString("set -a\n") // a variable counts without `export`
	for _, line := range lines {
		script.WriteString("{\n" + line + "\n} || exit\n")
	}
	command := child.Command(ctx, "bash", "-l", "-c", script.String()+`printf '\0hipmatrix\0'; /usr/bin/env -0`)
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	_, dump, complete := strings.Cut(string(output), marker)
	if err == nil && !complete {
		err = errors.New("they ended the shell")
	}
	if err != nil {
		return nil, fmt.Errorf("the `setup` lines %q failed (%w): %.500s",
			lines, err, strings.TrimSpace(complaint.String()))
	}
	variables := map[string]string{}
	for setting := range strings.SplitSeq(dump, "\x00") {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	return variables, nil
}
