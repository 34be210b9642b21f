package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// twoGPUs gives a virtual GPU a twin. It means nothing to hardware.
const twoGPUs = "HIPMATRIX_VGPU_DEVICES=2"

const secondDevice hip.Int = 1

func peerCases() []definition {
	const access = hipTests + "device/hipDeviceEnableDisablePeerAccess.cc"
	return []definition{{
		id:     "peer/copy-both-ways",
		claim:  "hipMemcpyPeer copies in both directions between two GPUs",
		source: github + "Luce-Org/lucebox/issues/681",
		below:  true,
		env:    []string{twoGPUs},
		body: func(t *hip.T) {
			const size = hip.MiB
			needTwoGPUs(t)
			first := zeroed(t, size)
			t.SetDevice(secondDevice)
			memory := []hip.Pointer{first, zeroed(t, size)}
			t.EndSetup()
			for from := range hip.Int(2) {
				to, value := 1-from, 0xa0+byte(from)
				t.SetDevice(from)
				t.Memset(memory[from], value, size)
				t.DeviceSynchronize()
				t.MemcpyPeer(memory[to], to, memory[from], from, size)
				t.DeviceSynchronize()
				t.SetDevice(to)
				t.CheckDeviceBytes(memory[to], size.Of(value))
			}
		},
	}, {
		id:     "peer/enable-twice",
		claim:  "A second hipDeviceEnablePeerAccess gives PeerAccessAlreadyEnabled",
		source: access,
		env:    []string{twoGPUs},
		body: func(t *hip.T) {
			needPeers(t)
			t.DeviceEnablePeerAccess(secondDevice)
			t.EndSetup()
			t.Expect(hip.ErrorPeerAccessAlreadyEnabled).DeviceEnablePeerAccess(secondDevice)
		},
	}, {
		id:     "peer/disable-unused",
		claim:  "hipDeviceDisablePeerAccess of a peer that was never enabled gives PeerAccessNotEnabled",
		source: access,
		env:    []string{twoGPUs},
		body: func(t *hip.T) {
			needPeers(t)
			t.EndSetup()
			t.Expect(hip.ErrorPeerAccessNotEnabled).DeviceDisablePeerAccess(secondDevice)
		},
	}, {
		id:     "peer/enable-bad-device",
		claim:  "hipDeviceEnablePeerAccess of a device that does not exist gives InvalidDevice",
		source: access,
		body: func(t *hip.T) {
			beyond := t.GetDeviceCount()
			t.EndSetup()
			t.Expect(hip.ErrorInvalidDevice).DeviceEnablePeerAccess(beyond)
		},
	}}
}

func needTwoGPUs(t *hip.T) { t.Need("a second GPU", t.GetDeviceCount().AtLeast(hip.Int(2))) }

func needPeers(t *hip.T) {
	needTwoGPUs(t)
	t.Need("GPUs that can reach each other's memory", t.DeviceCanAccessPeer(firstDevice, secondDevice).Is(yes))
}
