package cases

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/cases/internal/hip"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestDefinitionsAreComplete(t *testing.T) {
	all := All()
	id := regexp.MustCompile(`^[a-z]+/[a-z0-9]+(-[a-z0-9]+)*$`)
	seen := map[string]string{}
	for _, c := range all {
		if !id.MatchString(c.ID) {
			t.Errorf("%q is not area/name", c.ID)
		}
		for _, unique := range []string{c.ID, c.Claim, c.Hash} {
			if other, taken := seen[unique]; taken {
				t.Errorf("%s and %s share %q", other, c.ID, unique)
			}
			seen[unique] = c.ID
		}
		if source, err := url.Parse(c.Source); err != nil || source.Scheme != "https" || strings.HasSuffix(source.Path, "/") {
			t.Errorf("%s: the source %q is not the address of a page", c.ID, c.Source)
		}
		if len(c.Functions) == 0 {
			t.Errorf("%s: the claim names none of the functions that the case calls", c.ID)
		}
		if strings.Contains(c.Claim, "\n") {
			t.Errorf("%s: the claim has several lines", c.ID)
		}
		named := func(other results.Case) bool { return other.ID == c.Workaround && other.ID != c.ID }
		if c.Workaround != "" && !slices.ContainsFunc(all, named) {
			t.Errorf("%s: the workaround %s is not another case", c.ID, c.Workaround)
		}
	}
}

func TestEveryCaseSurvivesWritingAndReading(t *testing.T) {
	for _, d := range definitions() {
		program := d.program()
		read, err := prog.Read(program.Write())
		if err != nil {
			t.Errorf("%s: %v", d.id, err)
			continue
		}
		if diff := cmp.Diff(program, read); diff != "" {
			t.Errorf("%s (-written +read):\n%s", d.id, diff)
		}
	}
}

func TestHashFollowsBehaviourAndNotWording(t *testing.T) {
	body := func(size hip.Int, what string) func(*hip.T) {
		return func(t *hip.T) { t.Check(what, t.Malloc(size).IsNot(hip.Null)) }
	}
	base := definition{id: "a/b", claim: "hipMalloc works", body: body(1, "the pointer")}
	for name, test := range map[string]struct {
		edit    func(*definition)
		changes bool
	}{
		"claim":    {func(d *definition) { d.claim = "hipMalloc is fine" }, false},
		"source":   {func(d *definition) { d.source = hipHeader }, false},
		"message":  {func(d *definition) { d.body = body(1, "the address") }, false},
		"argument": {func(d *definition) { d.body = body(2, "the pointer") }, true},
		"check":    {func(d *definition) { d.body = func(t *hip.T) { t.Malloc(hip.Int(1)) } }, true},
		"set-up":   {func(d *definition) { d.body = func(t *hip.T) { base.body(t); t.EndSetup() } }, true},
		"env":      {func(d *definition) { d.env = []string{noVMHeap} }, true},
		"repeats":  {func(d *definition) { d.repeats = 3 }, true},
	} {
		edited := base
		test.edit(&edited)
		if changed := edited.describe().Hash != base.describe().Hash; changed != test.changes {
			t.Errorf("another %s: the hash changed: %t, want %t", name, changed, test.changes)
		}
	}
}
