package hip

// MallocAsync is hipMallocAsync.
func (t *T) MallocAsync(size Operand, s Stream) Pointer {
	return Pointer{t.create("hipMallocAsync", "void *", "pooled", size, s)}
}

// MallocFromPoolAsync is hipMallocFromPoolAsync.
func (t *T) MallocFromPoolAsync(size Int, pool Pool, s Stream) Pointer {
	return Pointer{t.create("hipMallocFromPoolAsync", "void *", "pooled", size, pool, s)}
}

// FreeAsync is hipFreeAsync.
func (t *T) FreeAsync(p Pointer, s Stream) { t.call("hipFreeAsync", p, s) }

// DeviceGetDefaultMemPool is hipDeviceGetDefaultMemPool.
func (t *T) DeviceGetDefaultMemPool(device Operand) Pool {
	return Pool{t.create("hipDeviceGetDefaultMemPool", "hipMemPool_t", "pool", device)}
}

// onDevice is a struct that places something on a device, with one more field.
func (t *T) onDevice(ctype, name string, device Operand, more field) variable {
	return t.variable(ctype, name, more,
		field{"location.type", Constant("hipMemLocationTypeDevice")}, field{"location.id", device})
}

const pinned Constant = "hipMemAllocationTypePinned"

// MemPoolCreate is hipMemPoolCreate with the plain properties of a pool on a device.
func (t *T) MemPoolCreate(device Operand) Pool {
	properties := t.onDevice("hipMemPoolProps", "properties", device, field{"allocType", pinned})
	return Pool{t.create("hipMemPoolCreate", "hipMemPool_t", "pool", properties)}
}

// MemPoolCreateWithoutProperties is hipMemPoolCreate with null for the properties.
func (t *T) MemPoolCreateWithoutProperties() {
	t.create("hipMemPoolCreate", "hipMemPool_t", "pool", Null)
}

// MemPoolDestroy is hipMemPoolDestroy.
func (t *T) MemPoolDestroy(pool Pool) { t.call("hipMemPoolDestroy", pool) }

// MemPoolTrimTo is hipMemPoolTrimTo.
func (t *T) MemPoolTrimTo(pool Pool, keep Int) { t.call("hipMemPoolTrimTo", pool, keep) }

// MemPoolGetAttribute is hipMemPoolGetAttribute of a 64-bit attribute.
func (t *T) MemPoolGetAttribute(pool Pool, attribute Constant) Value {
	return t.query("hipMemPoolGetAttribute", "uint64_t", "bytes", pool, attribute)
}

// MemPoolSetAttribute is hipMemPoolSetAttribute of a 64-bit attribute; -1 is UINT64_MAX.
func (t *T) MemPoolSetAttribute(pool Pool, attribute Constant, value Int) {
	t.call("hipMemPoolSetAttribute", pool, attribute, t.variable("uint64_t", "setting", field{"", value}))
}

func (t *T) allocationProperties() variable {
	return t.onDevice("hipMemAllocationProp", "properties", Int(0), field{"type", pinned})
}

// MemAddressReserve is hipMemAddressReserve at any address.
func (t *T) MemAddressReserve(size, alignment Int) Pointer {
	return Pointer{t.create("hipMemAddressReserve", "void *", "range", size, alignment, Null, Int(0))}
}

// MemAddressFree is hipMemAddressFree.
func (t *T) MemAddressFree(p Pointer, size Int) { t.call("hipMemAddressFree", p, size) }

// MemCreate is hipMemCreate on device 0.
func (t *T) MemCreate(size Int) Allocation {
	return Allocation{t.create("hipMemCreate", "hipMemGenericAllocationHandle_t", "allocation", size, t.allocationProperties(), Int(0))}
}

// MemRelease is hipMemRelease.
func (t *T) MemRelease(a Allocation) { t.call("hipMemRelease", a) }

// MemRetainAllocationHandle is hipMemRetainAllocationHandle.
func (t *T) MemRetainAllocationHandle(p Pointer) Allocation {
	return Allocation{t.create("hipMemRetainAllocationHandle", "hipMemGenericAllocationHandle_t", "retained", p)}
}

// MemMap is hipMemMap from the start of an allocation.
func (t *T) MemMap(p Pointer, size Int, a Allocation) {
	t.call("hipMemMap", p, size, Int(0), a, Int(0))
}

// MemUnmap is hipMemUnmap.
func (t *T) MemUnmap(p Pointer, size Int) { t.call("hipMemUnmap", p, size) }

// MemSetAccess is hipMemSetAccess that lets device 0 read and write.
func (t *T) MemSetAccess(p Pointer, size Int) {
	t.MemSetAccessTo(p, size, Constant("hipMemAccessFlagsProtReadWrite"))
}

// MemSetAccessTo is hipMemSetAccess that gives device 0 some kind of access.
func (t *T) MemSetAccessTo(p Pointer, size Int, flags Operand) {
	access := t.onDevice("hipMemAccessDesc", "descriptor", Int(0), field{"flags", flags})
	t.call("hipMemSetAccess", p, size, access, Int(1))
}
