package batch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/results"
)

const frozenSite = "../../testdata/queued-format-1"

func frozenOrder(t *testing.T) Order {
	t.Helper()
	order, err := ReadOrder(frozenSite + "/store/slurm/20261227-112209-iuzlcy/5.7.1-debian-on-virtual-gfx90a-6e94")
	if err != nil {
		t.Fatal(err)
	}
	return order
}

func load(t *testing.T, path string) *config.Config {
	t.Helper()
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// loginNodeOnly leaves out the settings that no job uses.
var loginNodeOnly = cmpopts.IgnoreFields(config.Config{}, "Path", "Hosts", "Programs", "Slurm", "Channels")

func TestAnOrderOfTheFirstReleaseMeansWhatItDid(t *testing.T) {
	got := frozenOrder(t)
	c := load(t, frozenSite+"/matrix.toml")
	orders, err := Orders(Request{
		Config: *c, Cases: append(got.Cases[:1:1], c.Programs...),
		Selection: plan.Selection{GPUs: []string{"virtual:gfx1030", "virtual:gfx90a"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := orders[1]
	want.Build, want.Run, want.Host = "devel, cases 547ecea835c2", "20261227-112209-iuzlcy", "login"
	want.Store.Dir = "/tmp/site/store"
	diff := cmp.Diff(want, got, loginNodeOnly, cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(config.Config{}, "SetGPUs"), cmpopts.IgnoreFields(config.Program{}, "Place"),
		cmpopts.IgnoreFields(results.Identity{}, "Model"))
	if diff != "" {
		t.Errorf("(-planned today +stored):\n%s", diff)
	}
	// These tie a resumed run to its folder, its jobs and their journals.
	names := []string{PlanHash([]string{"", ""}, orders), orders[0].folder(), orders[0].Share()}
	frozen := []string{"90a93ec4e996ae42", "5.7.1-debian-on-virtual-gfx1030-7784", "13c8db1234d3863d"}
	if diff := cmp.Diff(frozen, names); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnOrderCarriesEverySettingToItsNode(t *testing.T) {
	c := load(t, "../config/testdata/format-1.toml")
	want := Order{
		Options: Options{"v1", "build", 2, 3, true, true, true, []byte("baseline")},
		Config:  *c, GPU: "cuda", Cells: []results.CellRecord{{Slot: "slot"}}, Cases: c.Programs,
		Run: "run", Host: "host", Store: results.Store{Dir: "store"}, Earlier: []string{"journal"},
	}
	dir := t.TempDir()
	if err := writeFile(filepath.Join(dir, orderFile), want.stored()); err != nil {
		t.Fatal(err)
	}
	got, err := ReadOrder(dir)
	if diff := cmp.Diff(want, got, loginNodeOnly, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("%v (-written +read):\n%s", err, diff)
	}
	if got.key() != want.key() {
		t.Error("the order's key changes on its way through the file")
	}
}

func TestOrdersThatCannotBeRead(t *testing.T) {
	for content, want := range map[string]string{
		`{"Format": 2}`: "has format 2",
		`{"Format": 1}`: "names no cell",
		`{"Format": 1`:  "is damaged",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, orderFile), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadOrder(dir); err == nil || !strings.Contains(err.Error(), orderFile+" "+want) {
			t.Errorf("%s gives %v, want %q", content, err, want)
		}
	}
}

func TestAnUpgradeRunsItsOwnDefinitionsOfTheBuiltInCases(t *testing.T) {
	order := frozenOrder(t)
	today := []results.Case{{ID: "memory/malloc", Hash: "new"}, {ID: "own/counts", Hash: "not the user's"}}
	if err := order.Adopt("v2", "v2, cases 1", today); err != nil {
		t.Fatal(err)
	}
	if own := order.Cases[1]; order.Cases[0].Hash != "new" || own.Hash != "b5b30018133037e2" || own.Deadline != time.Minute {
		t.Errorf("the cases are %+v, want the new built-in one and the user's as it was", order.Cases)
	}
	if err := order.Adopt("v2", "v2, cases 2", nil); err == nil || !strings.Contains(err.Error(), "no case memory/malloc") {
		t.Errorf("a release without the case gives %v", err)
	}
	order.Version, order.Build = "v2", "v2, cases 1"
	if err := order.Adopt("v2", "v2, cases 2", today); err == nil {
		t.Error("another build of the same version is accepted")
	}
}
