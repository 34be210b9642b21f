//go:build linux

package workflow_test

import (
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// actionAsWorkflow puts the action's steps into a workflow with the same inputs, since actionlint reads only workflows.
func actionAsWorkflow(p *project) []byte {
	ours := readYAML[action](p, testrig.Repository(), "action.yml")
	var workflow struct {
		On struct {
			Call struct{ Inputs map[string]map[string]string } `yaml:"workflow_call"`
		}
		Jobs struct {
			Action struct {
				RunsOn string `yaml:"runs-on"`
				Steps  []step
			}
		}
	}
	workflow.On.Call.Inputs = map[string]map[string]string{}
	for name := range ours.Inputs {
		workflow.On.Call.Inputs[name] = map[string]string{"type": "string"}
	}
	workflow.Jobs.Action.RunsOn, workflow.Jobs.Action.Steps = "ubuntu-latest", ours.Runs.Steps
	content, err := yaml.Marshal(workflow)
	p.check(err)
	return content
}

func TestLintersAcceptTheWorkflowsAndTheAction(t *testing.T) {
	testrig.Slow(t)
	testrig.Need(t, "shellcheck") // actionlint calls it too
	t.Parallel()
	p := newProject(t)
	p.check(os.WriteFile(filepath.Join(p.dir, "steps.yml"), actionAsWorkflow(p), 0o644))

	// The second workflow has a configuration of its own, and leaves Pages to the first.
	// Named by its path, our action has its metadata checked, and the inputs that the workflows give it.
	p.do(`actionlint=$(go -C "$OURS" tool -modfile=tools/actionlint/go.mod -n actionlint)
		hipmatrix init --ci github
		mv .github/workflows/{hipmatrix,first}.yml
		hipmatrix init --ci github --config 'ci/my matrix.toml'
		grep -q 'pages: false' .github/workflows/hipmatrix.yml
		"$actionlint"
		cp "$OURS/action.yml" .
		sed -i 's|hipmatrix/hipmatrix@.*|./|' .github/workflows/*
		mv steps.yml .github/workflows
		"$actionlint"
		hipmatrix init --ci gitlab --config 'ci/my matrix.toml'`, "OURS="+testrig.Repository())
	for _, job := range p.gitLabJobs() {
		p.do(`shellcheck --shell sh - <<<"$SCRIPT"`, "SCRIPT="+job.script())
	}
}
