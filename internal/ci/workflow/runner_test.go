//go:build linux

package workflow_test

import (
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// This file stands in for GitHub. It runs the scripts of a workflow and of our action as they are written, and imitates
// the actions of others. Anything that it does not know fails the test.

type step struct {
	ID    string            `yaml:"id,omitempty"`
	If    string            `yaml:"if,omitempty"`
	Uses  string            `yaml:"uses,omitempty"`
	Shell string            `yaml:"shell,omitempty"`
	Run   string            `yaml:"run,omitempty"`
	With  map[string]string `yaml:"with,omitempty"`
	Env   map[string]string `yaml:"env,omitempty"`
}

type gitHubJob struct {
	If          string
	Permissions map[string]string
	Steps       []step
}

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

type gitHub struct {
	*project
	runs   int
	caches map[string]bool // by key
	site   string          // the folder that Pages serves
}

// jobRun is one run of a job.
type jobRun struct {
	*gitHub
	job       gitHubJob
	branch    string
	workspace string
	env       []string
	context   map[string]string // what expressions can name, such as "inputs.mode"

	status     int
	log        string
	summary    string
	artifacts  map[string]string // folders, by name
	savedCache bool
}

// trigger plays the one job that an event starts. The inputs are added to those that it gives our action.
func (g *gitHub) trigger(event, branch string, inputs map[string]string, env ...string) *jobRun {
	g.Helper()
	g.runs++
	temp := filepath.Join(g.TempDir(), "runner's temp")
	g.check(os.Mkdir(temp, 0o755))
	summary := filepath.Join(temp, "summary")
	g.check(os.WriteFile(summary, nil, 0o644))
	r := &jobRun{gitHub: g, branch: branch, workspace: g.TempDir(), artifacts: map[string]string{}}
	r.context = map[string]string{"github.event_name": event, "github.run_attempt": "1"}
	r.env = append(env, "RUNNER_TEMP="+temp, "GITHUB_WORKSPACE="+r.workspace,
		"GITHUB_ACTION_PATH="+testrig.Repository(),
		"GITHUB_RUN_ID="+strconv.Itoa(g.runs), "GITHUB_RUN_ATTEMPT=1", "GITHUB_STEP_SUMMARY="+summary)

	workflow := readYAML[struct{ Jobs map[string]gitHubJob }](g.project, g.dir, ".github/workflows/hipmatrix.yml")
	started := 0
	for _, job := range workflow.Jobs {
		if r.holds(job.If) {
			r.job = job
			started++
		}
	}
	if started != 1 {
		g.Fatalf("%s starts %d jobs", event, started)
	}
	r.play(r.job.Steps, inputs)
	r.summary = g.read(summary)
	return r
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	comparison = regexp.MustCompile(`([\w.-]+) (==|!=) '([^']*)'`)
)

func (r *jobRun) value(name string) string {
	value, known := r.context[name]
	if !known && !strings.HasPrefix(name, "steps.") {
		r.Fatalf("unknown expression %q", name)
	}
	return value
}

func (r *jobRun) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		return r.value(expression.FindStringSubmatch(match)[1])
	})
}

// holds evaluates a condition. Once its comparisons are decided, it is an expression of Go too.
func (r *jobRun) holds(condition string) bool {
	if condition == "" {
		return true
	}
	decided := comparison.ReplaceAllStringFunc(condition, func(match string) string {
		parts := comparison.FindStringSubmatch(match)
		return strconv.FormatBool(strings.EqualFold(r.value(parts[1]), parts[3]) == (parts[2] == "=="))
	})
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, decided)
	r.check(err)
	return result.Value.String() == "true"
}

// play runs steps until one fails.
func (r *jobRun) play(steps []step, moreInputs map[string]string) {
	for _, s := range steps {
		if r.status != 0 || !r.holds(s.If) {
			continue
		}
		with := map[string]string{}
		for name, value := range s.With {
			with[name] = r.expand(value)
		}
		switch name, ref, _ := strings.Cut(s.Uses, "@"); name {
		case "":
			r.runScript(s)
		case "hipmatrix/hipmatrix":
			maps.Copy(with, moreInputs)
			r.runOurAction(ref, with)
		default:
			r.imitate(name, s.ID, with)
		}
		r.context["steps."+s.ID+".outcome"] = "success"
	}
}

func (r *jobRun) runOurAction(ref string, with map[string]string) {
	ours := readYAML[action](r.project, testrig.Repository(), "action.yml")
	r.context["github.action_ref"] = ref
	for name, input := range ours.Inputs {
		r.context["inputs."+name] = input.Default
	}
	for name, value := range with {
		r.value("inputs." + name) // The action must have the input.
		r.context["inputs."+name] = value
	}
	r.play(ours.Runs.Steps, nil)
}

func (r *jobRun) runScript(s step) {
	files := r.TempDir()
	env := append([]string{"GITHUB_OUTPUT=" + files + "/output", "GITHUB_PATH=" + files + "/path"}, r.env...)
	for name, value := range s.Env {
		env = append(env, name+"="+r.expand(value))
	}
	output, status := r.shell(r.workspace, env, r.expand(s.Run))
	r.log, r.status = r.log+output, status

	outputs, _ := os.ReadFile(files + "/output") // A step need not write these files.
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		r.context["steps."+s.ID+".outputs."+name] = value
	}
	if added, err := os.ReadFile(files + "/path"); err == nil {
		r.env = append(r.env, "PATH="+strings.TrimSpace(string(added))+":"+os.Getenv("PATH"))
	}
}

func (r *jobRun) imitate(name, id string, with map[string]string) {
	switch name {
	case "actions/checkout":
		r.checkout(r.branch, r.workspace)
		if r.job.Permissions["contents"] != "write" || with["persist-credentials"] == "false" {
			r.do(`git -C "$DIR" remote set-url --push origin /no/permission`, "DIR="+r.workspace)
		}
	case "actions/cache/restore":
		r.context["steps."+id+".outputs.cache-hit"] = strconv.FormatBool(r.caches[with["key"]])
	case "actions/cache/save":
		if with["path"] != testrig.Cache(r.T) {
			r.Errorf("%s is saved, and is not the cache", with["path"])
		}
		r.caches[with["key"]], r.savedCache = true, true
	case "actions/upload-artifact", "actions/upload-pages-artifact":
		r.artifacts[with["name"]] = with["path"]
	case "actions/deploy-pages":
		if r.job.Permissions["pages"] != "write" || r.job.Permissions["id-token"] != "write" {
			r.Error("the job may not publish to Pages")
		}
		r.site = r.artifacts[with["artifact_name"]]
	default:
		r.Fatalf("unknown action %s", name)
	}
}

// ends demands the job's exit status.
func (r *jobRun) ends(status int) *jobRun {
	r.Helper()
	if r.status != status {
		r.Fatalf("the job ended with %d, want %d:\n%s", r.status, status, r.log)
	}
	return r
}
