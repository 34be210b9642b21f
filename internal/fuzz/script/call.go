package script

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
)

// call is an op while it is lowered.
type call struct {
	*world
	row          *row
	given, picks map[string]string
	random       *rand.Rand

	arguments []prog.Expr
	want      prog.Want
	before    []prog.Step // declares and sets the variables of the call
	after     []prog.Step // looks at the outputs if the call succeeded
	outcomes  []func()    // fill after, and store settings, once the effect is known
	prelude   func()      // makes calls that fill those variables
	sequel    func()      // makes further calls
	flaws     []flaw
	flaw      string
	state     []string
	calm      bool // the call does not disturb a capture
	doubtful  bool // the call asks something that a runtime may rightly refuse
	unsure    bool // the model does not know whether the call had its effect

	// What the params chose.
	subject   *resource // whose settings the call sets or gets; nil stands for the device
	result    string    // the variable that receives what the call makes
	attribute string
	size      int64
	stream    *stream
	event     *event
	buffer    *buffer
	pool      *poolHandle
	graph     *graph
	exec      *instance
	node      *node
	nodes     []*node
	work      work

	object      *userObject
	reservation *reservation
	allocation  *allocation
	mappings    []*buffer
	module      *module
	offset      int64
}

// flaw is a way to make a call invalid, such that the runtime has to answer with a status.
type flaw struct {
	name  string
	apply func()
}

// The chances, in percent, of the variations that any call can have.
const (
	flawChance      = 9
	threadChance    = 3
	lastErrorChance = 12
)

func (c *call) lower() {
	c.calm = c.row.family.calm
	c.noteCapture()
	for _, choose := range c.row.params {
		choose(c)
	}
	if c.row.effect.apply == nil {
		c.want = anyStatus
	}
	if len(c.flaws) > 0 && c.chance("invalid", flawChance) {
		c.spoil()
	} else {
		c.takeEffect()
	}
	if c.capture != nil && !c.calm {
		c.capture.disturbed = true
	}
	c.emit(c.before...)
	if c.prelude != nil {
		c.prelude()
	}
	if c.row.isFunction() {
		c.emitCall()
	}
	if c.sequel != nil {
		c.sequel()
	}
}

func (c *call) takeEffect() {
	if c.row.effect.apply != nil {
		c.row.effect.apply(c)
	}
	for _, outcome := range c.outcomes {
		outcome()
	}
}

// spoil makes one argument invalid. A call that could change something must then be refused.
func (c *call) spoil() {
	names := make([]string, len(c.flaws))
	for i, f := range c.flaws {
		names[i] = f.name
	}
	c.flaw = c.pick("flaw", names...)
	c.calm = false
	if c.row.effect.apply != nil {
		c.want = refusal
	}
	c.flaws[slices.Index(names, c.flaw)].apply()
}

func (c *call) emitCall() {
	step := prog.Step{Action: prog.Call, Name: c.row.name, Args: c.arguments, Want: c.want}
	mayMove := !c.row.effect.ownThread && c.stream != c.perThread
	mayFail := (c.want.Refusal || c.want.Anything) && !c.row.effect.ownThread
	watched := false
	switch {
	case mayMove && c.chance("thread", threadChance):
		step = prog.Step{Action: prog.OnThread, Body: []prog.Step{step}}
		c.note("on another thread")
	case mayFail && c.watchesLastError():
		watched = true
		c.help("hipGetLastError", anyStatus)
		c.calls[len(c.calls)-1].Unstable = true // releases keep an earlier error for different times
	}
	c.emit(step)
	c.calls = append(c.calls, Call{
		Function: c.row.name, Op: c.op, State: strings.Join(c.state, ", "), Flaw: c.flaw,
		Valid: c.flaw == "" && !c.unsure && !c.doubtful && (c.capture == nil || c.calm),
	})
	if c.want.Anything && len(c.after) > 0 {
		condition := comparison(prog.If, "", lastStatus, prog.Equal, constant("hipSuccess"))
		condition.Body = c.after
		c.after = []prog.Step{condition}
	}
	c.emit(c.after...)
	if watched {
		c.checkLastError()
	}
}

// watchesLastError seldom says yes during a capture, where one fault shared by many functions would fill the findings.
// It leaves out the functions that CUDA has in its driver, which keeps no last error.
func (c *call) watchesLastError() bool {
	if _, home := (abi.ABI{CUDA: true}).Symbol(c.row.name); home == abi.InDriver {
		return false
	}
	if c.capture != nil {
		return !c.calm && c.chance("last error", 1)
	}
	return c.flaw != "" && c.chance("last error", lastErrorChance)
}

// checkLastError demands that the call has left its status as the last error.
func (c *call) checkLastError() {
	returned := c.declare("int", "returned")
	c.emit(setStep(returned, "", lastStatus))
	c.help("hipGetLastError", anyStatus)
	c.calls[len(c.calls)-1].Unstable = true // it repeats the status of the call
	c.emit(comparison(prog.Check, "the last error after "+c.row.name, lastStatus, prog.Equal, valueOf(returned)))
}

// allowAnything lets the call return any status. The effect must then hold for every outcome.
func (c *call) allowAnything() {
	c.want = anyStatus
	c.unsure = true
}

// hedge is allowAnything for a call that a capture may forbid. It reports whether there is such a capture.
func (c *call) hedge() bool {
	if c.capture != nil && !c.calm {
		c.allowAnything()
	}
	return c.unsure
}

func (c *call) note(circumstance string) {
	if !slices.Contains(c.state, circumstance) {
		c.state = append(c.state, circumstance)
	}
}

// pick chooses one of the options, of which the first is the simplest. One that is listed twice is drawn more often.
func (c *call) pick(name string, options ...string) string {
	require(len(options) > 0)
	choice, given := c.given[name]
	if !given || !slices.Contains(options, choice) {
		choice = options[0]
		if c.random != nil {
			choice = options[c.random.IntN(len(options))]
		}
	}
	c.picks[name] = choice
	return choice
}

func (c *call) pickNumber(name string, options ...int64) int64 {
	texts := make([]string, len(options))
	for i, option := range options {
		texts[i] = strconv.FormatInt(option, 10)
	}
	return options[slices.Index(texts, c.pick(name, texts...))]
}

// chance chooses whether to depart from the simple way.
func (c *call) chance(name string, percent int) bool {
	choice, given := c.given[name]
	taken := choice == "yes"
	if !given && c.random != nil {
		taken = c.random.IntN(100) < percent
	}
	c.picks[name] = "no"
	if taken {
		c.picks[name] = "yes"
	}
	return taken
}

type made interface{ base() *resource }

// choose picks a living resource that fits. The newest is the simplest and the likeliest.
func choose[T made](c *call, name string, all []T, fits func(T) bool, lacks ...kind) T {
	fitting := filter(all, func(item T) bool { return !item.base().dead && (fits == nil || fits(item)) })
	require(len(fitting) > 0, lacks...)
	slices.Reverse(fitting)
	var keys []string
	for _, item := range fitting {
		keys = append(keys, item.base().key)
	}
	key := c.pick(name, append(keys, slices.Repeat(keys[:1], len(keys)/2)...)...)
	return fitting[slices.Index(keys, key)]
}

// newResource is the resource that the call makes. It becomes the subject.
func (c *call) newResource(r *resource) {
	r.key = keyOf(c.op)
	if c.result != "" {
		r.handle = valueOf(c.result)
	}
	c.subject = r
}

func (c *call) pass(arguments ...prog.Expr) { c.arguments = append(c.arguments, arguments...) }

// orElse offers an invalid value in place of the latest argument.
func (c *call) orElse(name string, invalid prog.Expr) {
	at := len(c.arguments) - 1
	c.flaws = append(c.flaws, flaw{name, func() { c.arguments[at] = invalid }})
}

// orField offers an invalid value for a field of a variable.
func (c *call) orField(name, variable, field string, invalid prog.Expr) {
	c.flaws = append(c.flaws, flaw{name, func() { c.before = append(c.before, setStep(variable, field, invalid)) }})
}

// use passes the handle of a resource. The first that a call uses is its subject.
func (c *call) use(r *resource, what kind) {
	c.pass(r.handle)
	c.orElse("null "+string(what), null)
	if c.subject == nil {
		c.subject = r
	}
}

// field is a member of a struct with its value.
type field struct {
	name  string
	value prog.Expr
}

// variable declares a variable for the call, which is zero but for some fields.
func (c *call) variable(ctype, stem string, fields ...field) string {
	name := c.newName(stem)
	c.before = append(c.before, prog.Step{Action: prog.Declare, Name: name, Type: ctype})
	for _, f := range fields {
		if f.value.Op != prog.Number || f.value.N != 0 {
			c.before = append(c.before, setStep(name, f.name, f.value))
		}
	}
	return name
}

// refer passes the address of a new variable.
func (c *call) refer(ctype, stem string, fields ...field) string {
	name := c.variable(ctype, stem, fields...)
	c.pass(addressOf(name))
	c.orElse("null for &"+stem, null)
	return name
}

// later runs a function once the effect is known, unless the call has a flaw.
func (c *call) later(outcome func()) { c.outcomes = append(c.outcomes, outcome) }

// check demands something of an output.
func (c *call) check(what string, observed prog.Expr, relation prog.Relation, expected prog.Expr) {
	c.after = append(c.after, comparison(prog.Check, what+" from "+c.row.name, observed, relation, expected))
}

// observe offers an output for comparison between releases.
func (c *call) observe(what string, value prog.Expr) {
	c.after = append(c.after, prog.Step{Action: prog.Observe, Note: what, Args: []prog.Expr{value}})
}
