package script

import (
	"slices"
	"strings"
	"sync"
)

// kind is a kind of resource.
type kind string

const (
	deviceMemory     kind = "device"
	pinnedMemory     kind = "pinned"
	heapMemory       kind = "heap"
	registeredMemory kind = "registered"
	managedMemory    kind = "managed"
	poolMemory       kind = "pool"
	graphMemory      kind = "graph-owned"
	mappedMemory     kind = "mapped"
	globalMemory     kind = "global"

	aStream      kind = "stream"
	anEvent      kind = "event"
	aPool        kind = "mempool"
	aCapture     kind = "capture"
	aGraph       kind = "graph"
	aClone       kind = "clone"
	anExec       kind = "exec"
	aUserObject  kind = "object"
	aReservation kind = "range"
	anAllocation kind = "handle"
	aMapping     kind = "mapping"
	aModule      kind = "module"
	aFunction    kind = "kernel"
	anArray      kind = "array"

	fillNode   kind = "hipGraphNodeTypeMemset"
	copyNode   kind = "hipGraphNodeTypeMemcpy"
	kernelNode kind = "hipGraphNodeTypeKernel"
	hostNode   kind = "hipGraphNodeTypeHost"
	childNode  kind = "hipGraphNodeTypeGraph"
	emptyNode  kind = "hipGraphNodeTypeEmpty"
	recordNode kind = "hipGraphNodeTypeEventRecord"
	waitNode   kind = "hipGraphNodeTypeWaitEvent"
	allocNode  kind = "hipGraphNodeTypeMemAlloc"
	freeNode   kind = "hipGraphNodeTypeMemFree"
)

// A param chooses one or more arguments of a call, and so says which resources the call uses. It changes only the call.
type param func(*call)

// An effect is what a successful call does to the model.
type effect struct {
	makes, ends kind
	// apply is nil for a call that changes nothing. If it finds the call unfit, it does so before it changes the model.
	apply func(*call)
	// next is an op that is worth making soon after.
	next string
	// weight is how much more often than others the generator takes the row.
	weight int
	// streamed says that the call is work on a stream, which a capture can take.
	streamed bool
	// ownThread says that the call depends on the thread that makes it.
	ownThread bool
}

// row describes a function. A name that does not start with "hip" is something that the host does by itself.
type row struct {
	name   string
	effect effect
	params []param
	family *family
}

func is(name string, does effect, params ...param) *row {
	return &row{name: name, effect: does, params: params}
}

func (r *row) isFunction() bool { return strings.HasPrefix(r.name, "hip") }

// family is a group of rows that are worth using together.
type family struct {
	name string
	// calm says that its calls are allowed during a capture.
	calm bool
	rows []*row
}

// index holds the table in the forms in which it is looked up.
type index struct {
	families []*family
	rows     []*row
	byName   map[string]*row
}

var indexed = sync.OnceValue(func() index {
	all := index{families: table(), byName: map[string]*row{}}
	for _, f := range all.families {
		for _, r := range f.rows {
			r.family = f
			all.rows = append(all.rows, r)
			all.byName[r.name] = r
		}
	}
	return all
})

// Functions returns the HIP functions of the table, sorted.
func Functions() []string {
	var names []string
	for _, r := range indexed().rows {
		if r.isFunction() {
			names = append(names, r.name)
		}
	}
	slices.Sort(names)
	return names
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
