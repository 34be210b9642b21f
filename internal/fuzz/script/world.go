package script

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// resource is what everything has that a call can make.
type resource struct {
	key    string // from the ID of the op that made it
	handle prog.Expr
	dead   bool
	// settings holds what the getters of the resource must answer.
	settings map[string]prog.Expr
}

// keyOf returns the pick that stands for what an op makes.
func keyOf(id int) string { return "#" + strconv.Itoa(id) }

func isKey(pick string) bool { return strings.HasPrefix(pick, "#") }

func (r *resource) base() *resource { return r }

func (r *resource) set(setting string, value prog.Expr) {
	if r.settings == nil {
		r.settings = map[string]prog.Expr{}
	}
	r.settings[setting] = value
}

// world is the model of the runtime, and the program so far.
type world struct {
	steps []prog.Step
	calls []Call
	names map[string]int
	ops   []Op // those that were fit, with every choice that they used
	op    int  // the ID of the op that is being lowered

	device       resource
	buffers      []*buffer
	streams      []*stream // the created ones
	events       []*event
	pools        []*poolHandle
	graphs       []*graph
	execs        []*instance
	objects      []*userObject
	reservations []*reservation
	allocations  []*allocation
	modules      []*module
	functions    []*function
	arrays       []*resource

	null, perThread          *stream
	issued, finished         clock // the work that has been enqueued, and the part that the host has waited for
	capture                  *capture
	defaultPool, currentPool *pool

	code             string // the variable with the compiled kernels, once there is one
	hostCalls        int64  // how often the counting host function will have run
	hostCallsUnknown bool
	freeMemory
}

func newWorld() *world {
	w := &world{names: map[string]int{}, issued: clock{}, finished: clock{}}
	w.startDevice()
	return w
}

func (w *world) startDevice() {
	w.device = resource{}
	w.null = &stream{resource: resource{key: "null", handle: null}, after: clock{}}
	w.perThread = &stream{resource: resource{key: "per-thread", handle: constant("hipStreamPerThread")}, after: clock{}}
	w.defaultPool = &pool{}
	w.currentPool = w.defaultPool
}

// unfit says that an op is not valid at its place. A param or an effect panics with it, and try recovers.
type unfit struct {
	lacks []kind // a new resource of one of these kinds may help
}

// try lowers an op, or says why it is unfit. With a source of randomness, it draws the choices that the op lacks.
func (w *world) try(op Op, random *rand.Rand) (problem *unfit) {
	r, known := indexed().byName[op.Name]
	if !known {
		return &unfit{}
	}
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case unfit:
			problem = &reason
		default:
			panic(reason)
		}
	}()
	w.op = op.ID
	c := &call{world: w, row: r, given: op.Picks, picks: map[string]string{}, random: random}
	c.lower()
	w.ops = append(w.ops, Op{ID: op.ID, Name: op.Name, Picks: c.picks})
	return nil
}

// require leaves the op out unless a condition holds.
func require(condition bool, lacks ...kind) {
	if !condition {
		panic(unfit{lacks})
	}
}

func (w *world) emit(steps ...prog.Step) {
	for _, step := range steps {
		step.Tag = w.op
		for i := range step.Body {
			step.Body[i].Tag = w.op
		}
		w.steps = append(w.steps, step)
	}
}

// newName returns a name that no variable has.
func (w *world) newName(stem string) string {
	w.names[stem]++
	if count := w.names[stem]; count > 1 {
		return stem + strconv.Itoa(count)
	}
	return stem
}

func (w *world) declare(ctype, stem string) string {
	name := w.newName(stem)
	w.emit(prog.Step{Action: prog.Declare, Name: name, Type: ctype})
	return name
}

// help makes a call that an op needs beside its own.
func (w *world) help(function string, want prog.Want, arguments ...prog.Expr) {
	w.emit(prog.Step{Action: prog.Call, Name: function, Args: arguments, Want: want})
	w.calls = append(w.calls, Call{Function: function, Op: w.op, Valid: !want.Anything})
}

// finish leaves the process in a state in which it may end: no capture, no work under way, and nothing mapped.
func (w *world) finish() {
	w.op = 0
	if w.capture != nil {
		graph := w.declare("hipGraph_t", "graph")
		w.help("hipStreamEndCapture", anyStatus, w.capture.origin.handle, addressOf(graph))
		w.leaveCapture()
	}
	w.settle(w.issued)
	for _, b := range slices.Backward(w.buffers) {
		if b.kind == mappedMemory && !b.dead {
			w.help("hipMemUnmap", success, b.handle, number(b.size))
		}
	}
}
