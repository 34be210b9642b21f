package hip

import "github.com/hipmatrix/hipmatrix/internal/prog"

// Each method in this file and its neighbours is the HIP function of the same name, with its outputs as results.

// Malloc is hipMalloc.
func (t *T) Malloc(size Operand) Pointer {
	return Pointer{t.create("hipMalloc", "void *", "memory", size)}
}

// Free is hipFree.
func (t *T) Free(p Pointer) { t.call("hipFree", p) }

// MemGetInfo is hipMemGetInfo.
func (t *T) MemGetInfo() (free, total Value) {
	available, all := t.variable("size_t", "free_bytes"), t.variable("size_t", "total_bytes")
	t.call("hipMemGetInfo", available, all)
	return available.get(""), all.get("")
}

// HostMalloc is hipHostMalloc.
func (t *T) HostMalloc(size Int, flags Constant) Pointer {
	return Pointer{t.create("hipHostMalloc", "void *", "pinned", size, flags)}
}

// HostFree is hipHostFree.
func (t *T) HostFree(p Pointer) { t.call("hipHostFree", p) }

// HostRegister is hipHostRegister.
func (t *T) HostRegister(p Pointer, size Int, flags Operand) {
	t.call("hipHostRegister", p, size, flags)
}

// HostUnregister is hipHostUnregister.
func (t *T) HostUnregister(p Pointer) { t.call("hipHostUnregister", p) }

// HostGetFlags is hipHostGetFlags.
func (t *T) HostGetFlags(p Pointer) Value {
	flags := t.variable("unsigned", "flags")
	t.call("hipHostGetFlags", flags, p)
	return flags.get("")
}

// MallocManaged is hipMallocManaged with hipMemAttachGlobal.
func (t *T) MallocManaged(size Int) Pointer {
	return Pointer{t.create("hipMallocManaged", "void *", "managed", size, Constant("hipMemAttachGlobal"))}
}

// MemAdvise is hipMemAdvise.
func (t *T) MemAdvise(p Pointer, size Int, advice Constant, device Operand) {
	t.call("hipMemAdvise", p, size, advice, device)
}

// MemPrefetchAsync is hipMemPrefetchAsync.
func (t *T) MemPrefetchAsync(p Pointer, size Int, device Operand, s Stream) {
	t.call("hipMemPrefetchAsync", p, size, device, s)
}

// MemRangeGetAttribute is hipMemRangeGetAttribute of an attribute that is one int.
func (t *T) MemRangeGetAttribute(attribute Constant, p Pointer, size Int) Value {
	return t.create("hipMemRangeGetAttribute", "int", "answer", 4*Bytes, attribute, p, size)
}

// Memcpy is hipMemcpy.
func (t *T) Memcpy(to, from Pointer, size Int, kind Operand) {
	t.call("hipMemcpy", to, from, size, kind)
}

// MemcpyAsync is hipMemcpyAsync.
func (t *T) MemcpyAsync(to, from Pointer, size Int, kind Constant, s Stream) {
	t.call("hipMemcpyAsync", to, from, size, kind, s)
}

// Memcpy2D is hipMemcpy2D.
func (t *T) Memcpy2D(to Pointer, toPitch Int, from Pointer, fromPitch, width, height Int, kind Constant) {
	t.call("hipMemcpy2D", to, toPitch, from, fromPitch, width, height, kind)
}

// Memset is hipMemset.
func (t *T) Memset(p Pointer, value byte, size Int) { t.call("hipMemset", p, Int(value), size) }

// MemsetAsync is hipMemsetAsync.
func (t *T) MemsetAsync(p Pointer, value byte, size Int, s Stream) {
	t.call("hipMemsetAsync", p, Int(value), size, s)
}

// Memset2D is hipMemset2D.
func (t *T) Memset2D(p Pointer, pitch Int, value byte, width, height Int) {
	t.call("hipMemset2D", p, pitch, Int(value), width, height)
}

// MemsetD2D32 is hipMemsetD2D32.
func (t *T) MemsetD2D32(p Pointer, pitch, value, width, height Int) {
	t.call("hipMemsetD2D32", p, pitch, value, width, height)
}

// Attributes is the part of a hipPointerAttribute_t that cases look at.
type Attributes struct {
	Type        Value
	HostPointer Pointer
}

// PointerGetAttributes is hipPointerGetAttributes.
func (t *T) PointerGetAttributes(p Pointer) Attributes {
	found := t.variable("hipPointerAttribute_t", "attributes")
	t.call("hipPointerGetAttributes", found, p)
	return Attributes{found.get("type"), Pointer{found.get("hostPointer")}}
}

// StackGetAttributes is hipPointerGetAttributes of a local variable.
func (t *T) StackGetAttributes() Attributes {
	local := t.declare("int", "local")
	return t.PointerGetAttributes(Pointer{Value{Op: prog.OnStack, Name: string(local)}})
}

// PointerGetAttribute is hipPointerGetAttribute. An answer of fewer than 8 bytes is extended with zeros.
func (t *T) PointerGetAttribute(attribute Constant, p Pointer) Value {
	answer := t.variable("uint64_t", "answer")
	t.call("hipPointerGetAttribute", answer, attribute, p)
	return answer.get("")
}

// MemGetAddressRange is hipMemGetAddressRange.
func (t *T) MemGetAddressRange(p Pointer) (base Pointer, size Value) {
	length := t.variable("size_t", "size")
	return Pointer{t.create("hipMemGetAddressRange", "void *", "base", length, p)}, length.get("")
}

// MemPtrGetInfo is hipMemPtrGetInfo.
func (t *T) MemPtrGetInfo(p Pointer) Value {
	return t.query("hipMemPtrGetInfo", "size_t", "size", p)
}
