package proc

import "testing"

func TestAWindowsExitCodeIsAStatusOrAnException(t *testing.T) {
	for code, want := range map[uint32]Exit{
		0:          {},
		77:         {Status: 77},
		1:          {Status: 1, LooksKilled: true},
		0xffffffff: {Status: -1, LooksKilled: true},
		0xfffffffe: {Status: -2},
		0xc0000005: {Signal: "EXCEPTION_ACCESS_VIOLATION"},
		0xc000008e: {Signal: "exception 0xc000008e"},
		0x80000001: {Signal: "exception 0x80000001"},
	} {
		if got := WindowsExit(code); got != want {
			t.Errorf("%#x is %+v, want %+v", code, got, want)
		}
	}
}
