package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// newIPCMode has ROCr share memory without the ioctls that only AMD's own build of the driver has.
const newIPCMode = "HSA_ENABLE_IPC_MODE_LEGACY=0"

func ipcCases() []definition {
	const size = 2 * hip.MiB
	return []definition{{
		id:         "ipc/read-in-child",
		claim:      "A second process reads memory through hipIpcGetMemHandle and hipIpcOpenMemHandle",
		source:     github + "ROCm/clr/issues/46",
		below:      true,
		workaround: "ipc/read-in-child-new-mode",
		body:       readInChild,
	}, {
		id:     "ipc/read-in-child-new-mode",
		claim:  "A second process reads memory through hipIpcGetMemHandle and hipIpcOpenMemHandle under " + newIPCMode,
		source: rocmSystems + "issues/2209",
		below:  true,
		env:    []string{newIPCMode},
		body:   readInChild,
	}, {
		id:     "ipc/write-in-child",
		claim:  "What a second process writes to memory from hipIpcOpenMemHandle is there for its owner afterwards",
		source: multiprocess + "hipIpcMemAccessTest.cc",
		below:  true,
		body: func(t *hip.T) {
			p := zeroed(t, size)
			handle := t.IpcGetMemHandle(p)
			t.EndSetup()
			t.InAnotherProcess(handle, func() {
				opened := t.NotNull(t.IpcOpenMemHandle(handle))
				t.Memset(opened, 0xab, size/2)
				t.DeviceSynchronize()
				t.IpcCloseMemHandle(opened)
			})
			t.CheckDeviceBytes(p, (size / 2).Of(0xab), (size / 2).Of(0))
		},
	}, {
		id:     "ipc/open-own-memory",
		claim:  "hipIpcOpenMemHandle in the process that made the handle gives InvalidContext",
		source: hipTests + "device/hipIpcOpenMemHandle.cc",
		body: func(t *hip.T) {
			handle := t.IpcGetMemHandle(t.Malloc(size))
			t.EndSetup()
			t.Expect(hip.ErrorInvalidContext).IpcOpenMemHandle(handle)
		},
	}, {
		id:     "ipc/event-in-child",
		claim:  "hipIpcOpenEventHandle gives a second process an event that it can synchronise with",
		source: multiprocess + "hipIpcEventHandle.cc",
		body: func(t *hip.T) {
			const interprocessWithoutTiming = hip.Int(4 | 2)
			e := t.EventCreateWithFlags(interprocessWithoutTiming)
			handle := t.IpcGetEventHandle(e)
			t.EventRecord(e, hip.NullStream)
			t.EndSetup()
			t.InAnotherProcess(handle, func() { t.EventSynchronize(t.IpcOpenEventHandle(handle)) })
		},
	}}
}

func readInChild(t *hip.T) {
	const size = 2 * hip.MiB
	p := t.Malloc(size)
	t.Memset(p, 0xab, size)
	t.DeviceSynchronize()
	t.EndSetup()
	handle := t.IpcGetMemHandle(p)
	t.InAnotherProcess(handle, func() {
		opened := t.NotNull(t.IpcOpenMemHandle(handle))
		t.CheckDeviceBytes(opened, size.Of(0xab))
		t.IpcCloseMemHandle(opened)
	})
}
