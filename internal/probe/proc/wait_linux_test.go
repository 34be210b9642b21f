package proc

import "testing"

func TestADriverIsToldFromADisk(t *testing.T) {
	const ioctl, read, pageFault = "16 0x3 0xc0184b0c", "0 0x3 0x7ffe", "-1 0x7ffe 0x7f21"
	for _, c := range []struct {
		function, systemCall string
		want                 State
	}{
		{"dma_fence_default_wait", ioctl, InDriver},
		{"svm_range_list_lock_and_flush_work", pageFault, InDriver},
		{"kfd_process_notifier_release", "", InDriver},
		{"__flush_work", ioctl, InDriver},
		{"0", ioctl, InDriver},
		{"folio_wait_bit_common", ioctl, Held},
		{"folio_wait_bit_common", pageFault, Held},
		{"rpc_wait_bit_killable", read, Held},
		{"0", "running", Held},
		{"0", "", Held},
		{"kernel_clone", "58 0x0", Asleep},
	} {
		if got := uninterruptibleState(c.function, c.systemCall); got != c.want {
			t.Errorf("%s in %q is state %d, want %d", c.function, c.systemCall, got, c.want)
		}
	}
}
