package hip

// Handle is a hipIpcMemHandle_t or hipIpcEventHandle_t.
type Handle struct{ name variable }

// IpcGetMemHandle is hipIpcGetMemHandle.
func (t *T) IpcGetMemHandle(p Pointer) Handle {
	handle := t.variable("hipIpcMemHandle_t", "handle")
	t.call("hipIpcGetMemHandle", handle, p)
	return Handle{handle}
}

// IpcOpenMemHandle is hipIpcOpenMemHandle with hipIpcMemLazyEnablePeerAccess.
func (t *T) IpcOpenMemHandle(h Handle) Pointer {
	const flags Constant = "hipIpcMemLazyEnablePeerAccess"
	return Pointer{t.create("hipIpcOpenMemHandle", "void *", "opened", h.name.get(""), flags)}
}

// IpcCloseMemHandle is hipIpcCloseMemHandle.
func (t *T) IpcCloseMemHandle(p Pointer) { t.call("hipIpcCloseMemHandle", p) }

// IpcGetEventHandle is hipIpcGetEventHandle.
func (t *T) IpcGetEventHandle(e Event) Handle {
	handle := t.variable("hipIpcEventHandle_t", "handle")
	t.call("hipIpcGetEventHandle", handle, e)
	return Handle{handle}
}

// IpcOpenEventHandle is hipIpcOpenEventHandle.
func (t *T) IpcOpenEventHandle(h Handle) Event {
	return Event{t.create("hipIpcOpenEventHandle", "hipEvent_t", "opened", h.name.get(""))}
}

// DeviceCanAccessPeer is hipDeviceCanAccessPeer.
func (t *T) DeviceCanAccessPeer(device, peer Int) Value {
	return t.create("hipDeviceCanAccessPeer", "int", "reachable", device, peer)
}

// DeviceEnablePeerAccess is hipDeviceEnablePeerAccess.
func (t *T) DeviceEnablePeerAccess(peer Operand) { t.call("hipDeviceEnablePeerAccess", peer, Int(0)) }

// DeviceDisablePeerAccess is hipDeviceDisablePeerAccess.
func (t *T) DeviceDisablePeerAccess(peer Int) { t.call("hipDeviceDisablePeerAccess", peer) }

// MemcpyPeer is hipMemcpyPeer.
func (t *T) MemcpyPeer(to Pointer, toDevice Int, from Pointer, fromDevice, size Int) {
	t.call("hipMemcpyPeer", to, toDevice, from, fromDevice, size)
}
