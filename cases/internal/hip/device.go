package hip

// GetDeviceCount is hipGetDeviceCount. The count is also the first ordinal that names no device.
func (t *T) GetDeviceCount() Value { return t.query("hipGetDeviceCount", "int", "devices") }

// SetDevice is hipSetDevice.
func (t *T) SetDevice(device Operand) { t.call("hipSetDevice", device) }

// DeviceSynchronize is hipDeviceSynchronize.
func (t *T) DeviceSynchronize() { t.call("hipDeviceSynchronize") }

// DeviceReset is hipDeviceReset.
func (t *T) DeviceReset() { t.call("hipDeviceReset") }

// DeviceGetAttribute is hipDeviceGetAttribute of device 0.
func (t *T) DeviceGetAttribute(attribute Constant) Value {
	value := t.variable("int", "attribute")
	t.call("hipDeviceGetAttribute", value, attribute, Int(0))
	return value.get("")
}

// DeviceGetLimit is hipDeviceGetLimit.
func (t *T) DeviceGetLimit(limit Constant) Value {
	value := t.variable("size_t", "limit")
	t.call("hipDeviceGetLimit", value, limit)
	return value.get("")
}

// DeviceSetLimit is hipDeviceSetLimit.
func (t *T) DeviceSetLimit(limit Constant, value Int) { t.call("hipDeviceSetLimit", limit, value) }

// GetLastError is hipGetLastError.
func (t *T) GetLastError() { t.call("hipGetLastError") }

// PeekAtLastError is hipPeekAtLastError.
func (t *T) PeekAtLastError() { t.call("hipPeekAtLastError") }

// ExtGetLastError is hipExtGetLastError.
func (t *T) ExtGetLastError() { t.call("hipExtGetLastError") }
