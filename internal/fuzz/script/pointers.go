package script

import (
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// This file has the params of the functions that tell or advise about memory.

func pointerAttributes(c *call) {
	answer := c.refer("hipPointerAttribute_t", "attributes")
	c.later(func() {
		c.observe("the memory type", fieldOf(answer, "type"))
		c.observe("the device", fieldOf(answer, "device"))
		asked := offsetBy(c.buffer.handle, c.offset)
		switch {
		case c.buffer.kind == heapMemory:
		case c.buffer.hostCanRead():
			c.check("the host pointer", fieldOf(answer, "hostPointer"), prog.Equal, asked)
		default:
			c.check("the device pointer", fieldOf(answer, "devicePointer"), prog.Equal, asked)
		}
	})
}

const pointerPrefix = "HIP_POINTER_ATTRIBUTE_"

// pointerAttribute passes an output of 8 bytes and an attribute that fits it.
func pointerAttribute(c *call) {
	answer := valueOf(c.refer("uint64_t", "answer"))
	option("hipPointer_attribute", pointerPrefix, "MEMORY_TYPE", "DEVICE_POINTER", "HOST_POINTER", "SYNC_MEMOPS",
		"BUFFER_ID", "IS_MANAGED", "DEVICE_ORDINAL", "IS_LEGACY_HIP_IPC_CAPABLE", "RANGE_START_ADDR", "RANGE_SIZE",
		"MAPPED", "ALLOWED_HANDLE_TYPES", "ACCESS_FLAGS", "MEMPOOL_HANDLE")(c)
	c.later(func() {
		b := c.buffer
		switch strings.TrimPrefix(c.attribute, pointerPrefix) {
		case "BUFFER_ID", "MEMPOOL_HANDLE":
		case "IS_LEGACY_HIP_IPC_CAPABLE":
			c.doubtful = true // CUDA can refuse the question.
		case "DEVICE_POINTER":
			if !b.isOnHost() {
				c.check(c.attribute, answer, prog.Equal, offsetBy(b.handle, c.offset))
			}
		case "HOST_POINTER":
			c.doubtful = c.doubtful || !b.hostCanRead()
			if b.hostCanRead() && b.kind != heapMemory {
				c.check(c.attribute, answer, prog.Equal, offsetBy(b.handle, c.offset))
			}
		case "RANGE_START_ADDR":
			c.checkBase(answer)
		case "RANGE_SIZE":
			c.checkExtent(answer)
		default:
			c.recall(c.attribute, answer)
		}
	})
}

// pointerAttributeList passes a list of one attribute, whose answer is not looked at.
func pointerAttributeList(c *call) {
	name := pointerPrefix + c.pick("attribute", "MEMORY_TYPE", "DEVICE_POINTER", "HOST_POINTER", "RANGE_SIZE")
	c.note(name)
	c.pass(number(1))
	c.orElse("no attributes", number(0))
	c.pass(words(constant(name)))
	c.pass(words(words(number(0))))
	c.orElse("null answers", null)
}

// hasOwnRange reports whether a runtime must know the bounds of a buffer as it was asked for.
func (b *buffer) hasOwnRange() bool {
	return b.kind == deviceMemory || b.kind == pinnedMemory || b.kind == managedMemory || b.kind == poolMemory
}

func (c *call) checkBase(answer prog.Expr) {
	if c.buffer.hasOwnRange() {
		c.check("the start of the range", answer, prog.Equal, c.buffer.handle)
	}
}

func (c *call) checkExtent(answer prog.Expr) {
	if c.buffer.hasOwnRange() {
		c.check("the size of the range", answer, prog.AtLeast, number(c.buffer.size))
	}
}

func rangeBase(c *call) {
	answer := c.variable("void *", "base")
	c.pass(addressOf(answer))
	c.later(func() { c.checkBase(valueOf(answer)) })
}

func rangeSize(c *call) {
	answer := c.variable("size_t", "size")
	c.pass(addressOf(answer))
	c.later(func() { c.checkExtent(valueOf(answer)) })
}

func syncMemops(c *call) {
	value := number(c.pickNumber("value", 1, 0))
	c.refer("int", "value", field{"", value})
	option("hipPointer_attribute", pointerPrefix, "SYNC_MEMOPS")(c)
	c.store(c.attribute, value)
}

// processor passes the GPU or the CPU.
func processor(c *call) {
	c.offset = c.pickNumber("processor", 0, -1)
	c.pass(number(c.offset))
	c.orElse("unknown device", number(unknownDevice))
}

var advice = option("hipMemoryAdvise", "hipMemAdvise", "SetReadMostly", "UnsetReadMostly", "SetPreferredLocation",
	"UnsetPreferredLocation", "SetAccessedBy", "UnsetAccessedBy", "SetCoarseGrain", "UnsetCoarseGrain")

// advises changes no byte. What the driver keeps of the advice is left to the comparison of releases.
var advises = effect{next: "hipMemRangeGetAttribute", apply: func(c *call) {
	c.settle(c.buffer.used)
	c.hedge()
	c.want = anyStatus
}}

// migrates is the effect of work on a stream that moves memory and changes no byte.
var migrates = effect{apply: func(c *call) {
	c.isCaptured()
	c.want = anyStatus
	c.enqueue(c.stream, c.precedes(c.stream), c.buffer.used)
}}

func rangeAttribute(c *call) {
	answer := c.refer("int", "answer")
	c.pass(number(4))
	c.orElse("a wrong size of the answer", number(3))
	option("hipMemRangeAttribute", "hipMemRangeAttribute", "ReadMostly", "PreferredLocation", "AccessedBy",
		"LastPrefetchLocation", "CoherencyMode")(c)
	c.later(func() { c.observe(c.attribute, valueOf(answer)) })
}
