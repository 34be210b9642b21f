package process

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// performanceCounters holds what stands for each of amdgpu's counters on Windows.
var performanceCounters = map[string]string{
	"mem_info_vram_used": `\GPU Process Memory(*)\Dedicated Usage`,
	"mem_info_gtt_used":  `\GPU Process Memory(*)\Shared Usage`,
}

// answered holds the counters that have given a value.
var answered = map[string]bool{}

// DriverCounter returns this process's share of what one of amdgpu's memory counters counts on Linux,
// or -1 where Windows has no such counter.
func DriverCounter(name string) int64 {
	path, known := performanceCounters[name]
	if !known {
		return -1
	}
	bytes := usageOf(os.Getpid(), readInstances(path))
	if bytes < 0 && answered[name] {
		panic("the performance counter " + path + " no longer answers") // The case would take -1 for a measurement.
	}
	answered[name] = bytes >= 0
	return bytes
}

var (
	pdh          = windows.NewLazySystemDLL("pdh.dll")
	openQuery    = pdh.NewProc("PdhOpenQueryW")
	addCounter   = pdh.NewProc("PdhAddEnglishCounterW") // Other functions take the names in the user's language.
	collect      = pdh.NewProc("PdhCollectQueryData")
	counterArray = pdh.NewProc("PdhGetFormattedCounterArrayW")
	closeQuery   = pdh.NewProc("PdhCloseQuery")
)

// readInstances returns the present values of a counter, or none if it cannot be read.
func readInstances(path string) []instance {
	if counterArray.Find() != nil {
		return nil
	}
	var query, counter uintptr
	if status, _, _ := openQuery.Call(0, 0, uintptr(unsafe.Pointer(&query))); uint32(status) != 0 {
		return nil
	}
	defer func() { _, _, _ = closeQuery.Call(query) }()
	name := windows.StringToUTF16Ptr(path)
	status, _, _ := addCounter.Call(query, uintptr(unsafe.Pointer(name)), 0, uintptr(unsafe.Pointer(&counter)))
	if uint32(status) != 0 {
		return nil
	}
	if status, _, _ := collect.Call(query); uint32(status) != 0 {
		return nil
	}
	return collected(counter)
}

// counterItem is PDH_FMT_COUNTERVALUE_ITEM_W. The names follow the items in the same buffer.
type counterItem struct {
	name   *uint16
	status uint32
	value  int64
}

func collected(counter uintptr) []instance {
	const asInt64, newData = 0x400, 1 // PDH_FMT_LARGE, and the highest status of a valid value
	var size, count uint32
	_, _, _ = counterArray.Call(counter, asInt64, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&count)), 0)
	buffer := unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8+1)))
	status, _, _ := counterArray.Call(counter, asInt64,
		uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&count)), uintptr(buffer))
	if uint32(status) != 0 {
		return nil
	}
	var instances []instance
	for _, item := range unsafe.Slice((*counterItem)(buffer), count) {
		if item.status <= newData {
			instances = append(instances, instance{windows.UTF16PtrToString(item.name), item.value})
		}
	}
	return instances
}
