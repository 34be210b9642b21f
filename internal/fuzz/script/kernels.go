package script

import (
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// kernelSource is the only device code of all programs, so that a runtime that keeps compiled code compiles it once.
const kernelSource = `
__device__ char table[256];
#define ITEM long i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count)
extern "C" __global__ void fill(char *to, long value, long count) { ITEM to[i] = value; }
extern "C" __global__ void copy(char *to, const char *from, long count) { ITEM to[i] = from[i]; }
`

const (
	tableSize = 256
	mostItems = page // of one launch, since a virtual GPU interprets each
)

// compiler is the first function that a program needs for a module.
const compiler = "hiprtcCreateProgram"

type module struct{ resource }

type function struct {
	resource
	module *module
	name   string
}

// image passes compiled code. The first module of a program compiles it.
func image(c *call) {
	require(c.capture == nil || c.code != "")
	c.pass(null)
	at := len(c.arguments) - 1
	c.flaws = append(c.flaws, flaw{"null image", func() {}})
	c.later(func() { c.arguments[at] = valueOf(c.code) })
}

func (w *world) compile() {
	w.help("hipFree", success, null) // the compiler needs a current device
	program, size := w.declare("hiprtcProgram", "program"), w.declare("size_t", "image_size")
	w.help(compiler, success, addressOf(program), text(kernelSource), text("kernels.cu"), number(0), null, null)
	w.help("hiprtcCompileProgram", success, valueOf(program), number(0), null)
	w.help("hiprtcGetCodeSize", success, valueOf(program), addressOf(size))
	w.code = w.declare("void *", "image")
	w.emit(setStep(w.code, "", prog.Expr{Op: prog.Heap, Args: []prog.Expr{valueOf(size)}}))
	w.help("hiprtcGetCode", success, valueOf(program), as("char *", valueOf(w.code)))
}

var newModule = result("hipModule_t", "module")

var loadsModule = effect{makes: aModule, apply: func(c *call) {
	if c.code == "" {
		c.compile()
	}
	m := &module{}
	c.newResource(&m.resource)
	m.dead = c.hedge()
	c.modules = append(c.modules, m)
}}

func theModule(c *call) {
	c.module = choose(c, "module", c.modules, nil, aModule)
	c.use(&c.module.resource, aModule)
}

var unloadsModule = effect{ends: aModule, apply: func(c *call) {
	c.settle(c.issued)
	c.hedge()
	c.module.dead = true
	for _, f := range c.functions {
		f.dead = f.dead || f.module == c.module
	}
	for _, b := range c.buffers {
		b.dead = b.dead || b.module == c.module
	}
}}

func symbol(names ...string) param {
	return func(c *call) {
		c.attribute = c.pick("name", names...)
		c.pass(text(c.attribute))
		c.orElse("null name", null)
		c.orElse("unknown name", text("absent"))
		c.orElse("empty name", text(""))
	}
}

var givesFunction = effect{makes: aFunction, apply: func(c *call) {
	f := &function{module: c.module, name: c.attribute}
	c.newResource(&f.resource)
	c.functions = append(c.functions, f)
}}

var givesGlobal = effect{makes: globalMemory, apply: func(c *call) {
	for _, b := range c.buffers {
		require(b.module != c.module)
	}
	c.size = tableSize
	c.addBuffer(globalMemory)
	c.buffer.module = c.module
}}

func theFunction(c *call) {
	c.work.function = choose(c, "kernel", c.functions, nil, aFunction)
	c.use(&c.work.function.resource, aFunction)
}

// launch is the shape and the arguments of a launch.
type launch struct {
	grid, block prog.Expr
	list, extra prog.Expr // the two ways to pass arguments, of which one is null
}

func (c *call) planLaunch(f *function, mayPack bool) launch {
	target := c.dataBuffer("target", sharedMemory, 1, nil)
	c.work = work{kind: kernelNode, function: f}
	var second prog.Expr
	if f.name == "copy" {
		source := c.dataBuffer("source", sharedMemory, 1, target)
		c.work.shape = c.pickShape(1, min(mostItems, target.size, source.size), 1)
		c.work.from = c.place("source", source, c.work.shape, 1, 1, false)
		second = c.work.from.address()
	} else {
		c.work.shape = c.pickShape(1, min(mostItems, target.size), 1)
		second = number(c.pickNumber("value", 0x51, 0x52, 0x53))
		c.work.pattern = []byte{byte(second.N)}
	}
	c.work.to = c.place("target", target, c.work.shape, 1, 1, false)
	count := c.work.shape.width
	require(count > 0)
	block := c.pickNumber("block", 64, 33, 256, 1024)
	l := launch{grid: number((count + block - 1) / block), block: number(block), list: null, extra: null}
	first, third := c.work.to.address(), number(count)
	if mayPack && c.chance("packed", 25) {
		c.note("packed arguments")
		l.extra = words(constant("HIP_LAUNCH_PARAM_BUFFER_POINTER"), words(first, second, third),
			constant("HIP_LAUNCH_PARAM_BUFFER_SIZE"), words(number(3*8)), constant("HIP_LAUNCH_PARAM_END"))
	} else {
		l.list = words(words(first), words(second), words(third))
	}
	return l
}

// launched passes all arguments of hipModuleLaunchKernel, or those of a function that lacks the last.
func launched(withExtra bool) param {
	return func(c *call) {
		theFunction(c)
		l := c.planLaunch(c.work.function, withExtra)
		one := number(1)
		c.pass(l.grid)
		c.orElse("an empty grid", number(0))
		c.pass(one, one, l.block)
		c.orElse("an empty block", number(0))
		c.orElse("too large a block", number(4096))
		c.pass(one, one, number(c.pickNumber("shared", 0, 0, 1, 1024)))
		c.orElse("too much shared memory", number(16*mib))
		onStream(c)
		c.pass(l.list)
		if withExtra {
			c.pass(l.extra)
		}
	}
}

func kernelParams(c *call) {
	f := choose(c, "kernel", c.functions, nil, aFunction)
	l := c.planLaunch(f, true)
	one := number(1)
	name := c.storeStruct("hipKernelNodeParams", field{"func", f.handle},
		field{"gridDim.x", l.grid}, field{"gridDim.y", one}, field{"gridDim.z", one},
		field{"blockDim.x", l.block}, field{"blockDim.y", one}, field{"blockDim.z", one},
		field{"kernelParams", l.list}, field{"extra", l.extra})
	c.later(func() {
		delete(c.subject.settings, "kernelParams")
		delete(c.subject.settings, "extra")
	})
	c.orField("null kernel", name, "func", null)
	c.orField("an empty grid", name, "gridDim.x", number(0))
	c.orField("too large a block", name, "blockDim.x", number(4096))
}

var kernelAttribute = option("hipKernelNodeAttrID", "hipKernelNodeAttribute", "Cooperative", "Priority")

func kernelAttributeValue(c *call) {
	c.refer("hipKernelNodeAttrValue", "value")
	c.store(c.attribute, number(0))
}

func kernelAttributeAnswer(c *call) {
	answer := c.refer("hipKernelNodeAttrValue", "answer")
	c.later(func() { c.recall(c.attribute, fieldOf(answer, "cooperative")) })
}
