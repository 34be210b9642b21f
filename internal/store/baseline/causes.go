package baseline

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// Cause is something that changed beside a result, and may explain it.
type Cause struct {
	What   string `json:"what"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// placement is what any side of a comparison knows of a cell. Each tag names a Cause.
type placement struct {
	Release string `cause:"release"`
	Build   string `cause:"build"`
	Driver  string `cause:"driver"`
}

// setup is what only a runtime that started tells. A baseline has none.
type setup struct {
	Kernel      string `cause:"kernel"`
	Image       string `cause:"image"`
	ImageID     string `cause:"image id"`
	HIPVersion  int    `cause:"HIP version"`
	Library     string `cause:"library"`
	Product     string `cause:"product"`
	Executor    string `cause:"executor"`
	Environment string `cause:"environment"`
	Host        string `cause:"host"`
	Model       string `cause:"virtual GPU's model"`
	Devices     int    `cause:"devices"`
	// Older journals lack these, and what was not recorded has not changed.
	ROCr   recorded `cause:"ROCr"`
	KFD    recorded `cause:"kernel interface"`
	Limits recorded `cause:"limits"`
	SHA256 recorded `cause:"checksum"`
}

// recorded is a fact that is unknown when it is empty.
type recorded string

var unlessUnknown = cmp.FilterValues(func(a, b recorded) bool { return a == "" || b == "" }, cmp.Ignore())

func (c cell) placement() placement { return placement{c.ROCm, c.Build, c.Driver} }

func (c cell) setup() setup {
	id := c.identity
	return setup{
		Kernel: id.Kernel, Image: id.Image, ImageID: id.ImageID, HIPVersion: id.HIPVersion, Library: id.LibraryHash,
		Product: id.Product, Executor: id.Executor, Environment: strings.Join(id.Environment, " "),
		Host: strings.Join(c.hosts, ", "), Model: id.Model, Devices: max(id.Devices, 1),
		ROCr: recorded(id.ROCr), KFD: recorded(id.KFD), Limits: recorded(strings.Join(id.Limits, " ")),
		SHA256: recorded(id.SHA256),
	}
}

func causesBetween(before, after cell) []Cause {
	var found causeReporter
	cmp.Equal(before.placement(), after.placement(), cmp.Reporter(&found))
	if before.identity.HIPVersion != 0 && after.identity.HIPVersion != 0 {
		cmp.Equal(before.setup(), after.setup(), unlessUnknown, cmp.Reporter(&found))
	}
	return found.causes
}

// causeReporter collects the fields in which two flat structs differ.
type causeReporter struct {
	path   cmp.Path
	causes []Cause
}

func (r *causeReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *causeReporter) PopStep() { r.path = r.path[:len(r.path)-1] }

func (r *causeReporter) Report(result cmp.Result) {
	field, isField := r.path.Last().(cmp.StructField)
	if result.Equal() || !isField {
		return
	}
	name := r.path.Index(0).Type().Field(field.Index()).Tag.Get("cause")
	before, after := field.Values()
	r.causes = append(r.causes, Cause{name, fmt.Sprint(before), fmt.Sprint(after)})
}
