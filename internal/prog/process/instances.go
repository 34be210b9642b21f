package process

import (
	"strconv"
	"strings"
)

// instance is one value of a counter of "GPU Process Memory" on Windows. A process has one for each GPU and each of
// a GPU's linked parts, with a name such as "pid_1234_luid_0x00000000_0x0000D3A2_phys_0".
type instance struct {
	name  string
	bytes int64
}

// usageOf adds up the instances of one process. It returns -1 if there is none.
func usageOf(pid int, instances []instance) int64 {
	own := "pid_" + strconv.Itoa(pid) + "_"
	total := int64(-1)
	for _, candidate := range instances {
		if strings.HasPrefix(strings.ToLower(candidate.name), own) {
			total = max(total, 0) + candidate.bytes
		}
	}
	return total
}
