package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
)

// This file has the params and effects that belong to no family.

// The numbers that no enumerator, flag or device has.
const (
	unknownOption = 0x7f00
	unknownDevice = 99
)

var (
	// asks is the effect of a call that changes nothing.
	asks = effect{}
	// asksThread is asks for what the runtime keeps for each thread.
	asksThread = effect{ownThread: true}
	// sets is the effect of a call that changes only settings.
	sets = effect{apply: func(c *call) { c.hedge() }}
)

// mayRefuse passes nothing. It marks a call to which an error is a proper answer.
func mayRefuse(c *call) { c.doubtful = true }

// unchecked is a param without its flaws, for an output that CUDA lets a program leave out.
func unchecked(p param) param {
	return func(c *call) {
		earlier := c.flaws
		p(c)
		c.flaws = earlier
	}
}

func fixed(value prog.Expr) param { return func(c *call) { c.pass(value) } }

var (
	zero    = fixed(number(0))
	nothing = fixed(null)
)

func noFlags(c *call) {
	c.pass(number(0))
	c.orElse("unknown flags", number(unknownOption))
}

func device(c *call) {
	c.pass(number(0))
	c.orElse("unknown device", number(unknownDevice))
	c.orElse("negative device", number(-7))
}

func numbers(name string, options ...int64) param {
	return func(c *call) { c.pass(number(c.pickNumber(name, options...))) }
}

// option passes one of the constants that start with a prefix. ctype is the type of the parameter.
func option(ctype, prefix string, endings ...string) param {
	return func(c *call) {
		c.attribute = prefix + c.pick(prefix, endings...)
		c.note(c.attribute)
		c.pass(constant(c.attribute))
		c.orElse("unknown "+strings.TrimSuffix(prefix, "_"), cast(ctype, unknownOption))
	}
}

func flags(prefix string, endings ...string) param { return option("unsigned", prefix, endings...) }

// lastSet is option for a getter. It favours what the subject has been given.
func lastSet(ctype, prefix string, endings ...string) param {
	return func(c *call) {
		favoured := slices.Clone(endings)
		for _, ending := range endings {
			if _, known := c.owner().settings[prefix+ending]; known {
				favoured = append(favoured, slices.Repeat([]string{ending}, len(endings))...)
			}
		}
		option(ctype, prefix, favoured...)(c)
	}
}

func (c *call) owner() *resource {
	if c.subject == nil {
		return &c.device
	}
	return c.subject
}

// store notes what a getter must answer after the call.
func (c *call) store(setting string, value prog.Expr) {
	c.later(func() {
		if c.unsure {
			delete(c.owner().settings, setting)
			return
		}
		c.owner().set(setting, value)
	})
}

// recall checks an output against a setting. If the model has none, releases are compared.
func (c *call) recall(setting string, output prog.Expr) {
	if expected, known := c.owner().settings[setting]; known {
		c.check(setting, output, prog.Equal, expected)
		return
	}
	c.observe(setting, output)
}

// byAttribute stands for the setting that an earlier or later option of the call names.
const byAttribute = ""

func (c *call) setting(name string) string {
	if name == byAttribute {
		return c.attribute
	}
	return name
}

// stored makes the argument of another param a setting of the subject.
func stored(setting string, p param) param {
	return func(c *call) {
		p(c)
		c.store(c.setting(setting), c.arguments[len(c.arguments)-1])
	}
}

// recalled is an output that must be a setting of the subject.
func recalled(ctype, setting string) param {
	return func(c *call) {
		answer := c.refer(ctype, "answer")
		c.later(func() { c.recall(c.setting(setting), valueOf(answer)) })
	}
}

// observed is an output that releases must agree on.
func observed(ctype, what string) param {
	return func(c *call) {
		answer := c.refer(ctype, "answer")
		c.later(func() { c.observe(c.setting(what), valueOf(answer)) })
	}
}

// ignored is an output that may rightly vary.
func ignored(ctype string) param { return func(c *call) { c.refer(ctype, "answer") } }

// result is the output that receives what the call makes.
func result(ctype, stem string) param {
	return func(c *call) { c.result = c.refer(ctype, stem) }
}

// storeStruct passes a struct whose fields become settings of the subject.
func (c *call) storeStruct(ctype string, fields ...field) string {
	for _, f := range fields {
		if f.value.Op != prog.Words {
			c.store(f.name, f.value)
		}
	}
	return c.refer(ctype, "params", fields...)
}

// recalledStruct is an output whose fields must be the settings of the subject. Its other numbers are compared.
func recalledStruct(ctype string) param {
	return func(c *call) {
		answer := c.refer(ctype, "answer")
		layout, _ := abi.ABI{}.Layout(ctype)
		// A runtime need not fill all of the struct for a copy that it was not given as one.
		partly := c.node != nil && c.node.work.kind == copyNode && !c.node.work.boxed
		c.later(func() {
			for _, member := range layout {
				if _, known := c.owner().settings[member.Name]; known || member.Kind != abi.Address && !partly {
					c.recall(member.Name, fieldOf(answer, member.Name))
				}
			}
		})
	}
}

func textBuffer(c *call) {
	c.pass(as("char *", heapOf(page)))
	c.orElse("null buffer", null)
	length := c.pickNumber("length", 256, 1, 4, 13)
	c.doubtful = length < 256
	c.pass(number(length))
	c.orElse("no length", number(0))
}

// deviceAttribute leaves out the attributes that are no property of the device.
func deviceAttribute(c *call) {
	const prefix = "hipDeviceAttribute"
	option("hipDeviceAttribute_t", prefix, deviceAttributes...)(c)
	c.state = c.state[:len(c.state)-1] // or each attribute would count as new ground
}

var deviceAttributes = func() []string {
	var endings []string
	for _, name := range slices.Sorted(maps.Keys(abi.ABI{}.Constants("hipDeviceAttribute"))) {
		if _, portable := (abi.ABI{CUDA: true}).Constant(name); portable {
			endings = append(endings, strings.TrimPrefix(name, "hipDeviceAttribute"))
		}
	}
	return endings
}()

// resets ends all that the process has made.
var resets = effect{ownThread: true, apply: func(c *call) {
	require(c.capture == nil && len(c.reservations)+len(c.allocations) == 0)
	c.settle(c.issued)
	c.buffers, c.streams, c.events, c.pools = nil, nil, nil, nil
	c.graphs, c.execs, c.objects = nil, nil, nil
	c.modules, c.functions, c.arrays = nil, nil, nil
	c.startDevice()
}}

// ends is the effect of destroying the subject, which nothing else depends on.
func ends(what kind) effect {
	return effect{ends: what, apply: func(c *call) {
		c.hedge()
		c.subject.dead = true
	}}
}

var makesArray = effect{makes: anArray, apply: func(c *call) {
	array := &resource{}
	c.newResource(array)
	array.dead = c.hedge()
	c.arrays = append(c.arrays, array)
}}

func array(c *call) { c.use(choose(c, "array", c.arrays, nil, anArray), anArray) }

func channels(c *call) {
	c.storeStruct("hipChannelFormatDesc",
		field{"x", number(c.pickNumber("bits", 8, 16, 32))}, field{"f", constant("hipChannelFormatKindUnsigned")})
}

func arrayDescriptor(c *call) {
	name := c.storeStruct("HIP_ARRAY_DESCRIPTOR",
		field{"Width", number(c.pickNumber("width", 16, 1, 255))}, field{"Height", number(c.pickNumber("height", 0, 1, 7))},
		field{"Format", constant("HIP_AD_FORMAT_UNSIGNED_INT8")}, field{"NumChannels", number(c.pickNumber("n", 1, 2, 4))})
	c.orField("five channels", name, "NumChannels", number(5))
}
