package process

import "testing"

// The names have the forms that Get-Counter, typeperf and PDH are publicly reported to give.
func TestAProcessIsFoundAmongTheCountersInstances(t *testing.T) {
	instances := []instance{
		{"pid_1234_luid_0x00000000_0x0000D3A2_phys_0", 5 << 30},
		{"pid_1234_luid_0x00000000_0x0000963c_phys_0", 1 << 20},
		{"PID_1234_LUID_0X00000000_0X0000D3A2_PHYS_1", 1 << 10},
		{"pid_12345_luid_0x00000000_0x0000D3A2_phys_0", 7},
		{"pid_123_luid_0x00000000_0x0000D3A2_phys_0", 0},
		{"pid_4_luid_0x00000000_0x00001234_phys_0#1", 9},
		{"luid_0x00000000_0x0000D3A2_phys_0", 8 << 30},
		{"_Total", 9 << 30},
	}
	for pid, want := range map[int]int64{1234: 5<<30 + 1<<20 + 1<<10, 12345: 7, 123: 0, 4: 9, 12: -1, 234: -1} {
		if got := usageOf(pid, instances); got != want {
			t.Errorf("process %d uses %d bytes, want %d", pid, got, want)
		}
	}
}
