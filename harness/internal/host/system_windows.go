package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// FreeSpace returns the bytes that a user can still write to the volume that holds path.
func FreeSpace(path string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(path)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}

func windowsRelease() string {
	version := windows.RtlGetVersion()
	return fmt.Sprintf("Windows %d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber)
}

func (System) machineID() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Cryptography`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	id, _, _ := key.GetStringValue("MachineGuid")
	return id
}

// bootID is the time at which the machine started, as its clock had it then.
func (System) bootID() string {
	var clock struct {
		boot, _, _, _, adjustments, _ int64
	}
	_ = windows.NtQuerySystemInformation(windows.SystemTimeOfDayInformation,
		unsafe.Pointer(&clock), uint32(unsafe.Sizeof(clock)), nil) // It fails only for a wrong size.
	return strconv.FormatInt(clock.boot-clock.adjustments, 10)
}

// Wine returns the version of Wine if that stands in for Windows, or else "".
func Wine() string {
	getVersion := windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version")
	if getVersion.Find() != nil {
		return ""
	}
	version, _, _ := getVersion.Call()
	return windows.BytePtrToString((*byte)(unsafe.Add(nil, version)))
}

var (
	displayClass = windows.GUID{
		Data1: 0x4d36e968, Data2: 0xe325, Data3: 0x11ce, Data4: [8]byte{0xbf, 0xc1, 0x08, 0x00, 0x2b, 0xe1, 0x03, 0x18},
	}
	amdDevice = regexp.MustCompile(`(?i)^PCI\\VEN_1002&DEV_([0-9a-f]{4})`)
)

// Adapters returns the machine's display adapters from AMD.
func Adapters() ([]Adapter, error) {
	devices, err := windows.SetupDiGetClassDevsEx(&displayClass, "", 0, windows.DIGCF_PRESENT, 0, "")
	if err != nil {
		return nil, fmt.Errorf("listing the display adapters: %w", err)
	}
	defer devices.Close()
	var adapters []Adapter
	for i := 0; ; i++ {
		device, err := devices.EnumDeviceInfo(i)
		if errors.Is(err, windows.ERROR_NO_MORE_ITEMS) {
			return adapters, nil
		}
		if err != nil {
			return nil, fmt.Errorf("listing the display adapters: %w", err)
		}
		id, _ := devices.DeviceInstanceID(device)
		if match := amdDevice.FindStringSubmatch(id); match != nil {
			adapter := describeAdapter(devices, device)
			adapter.DeviceID = strings.ToLower(match[1])
			adapters = append(adapters, adapter)
		}
	}
}

// describeAdapter leaves empty what Windows does not tell, as for an adapter without a driver.
func describeAdapter(devices windows.DevInfo, device *windows.DevInfoData) Adapter {
	number := func(property windows.SPDRP) uint32 {
		value, _ := devices.DeviceRegistryProperty(device, property)
		n, _ := value.(uint32)
		return n
	}
	// The address holds the PCI device above the function.
	adapter := Adapter{PCI: fmt.Sprintf("%02x:%02x.0", number(windows.SPDRP_BUSNUMBER), number(windows.SPDRP_ADDRESS)>>16)}
	handle, err := devices.OpenDevRegKey(device, windows.DICS_FLAG_GLOBAL, 0, windows.DIREG_DRV, registry.QUERY_VALUE)
	if err != nil {
		return adapter
	}
	key := registry.Key(handle)
	defer key.Close()
	adapter.Product, _, _ = key.GetStringValue("DriverDesc")
	adapter.DriverVersion, _, _ = key.GetStringValue("DriverVersion")
	adapter.Package, _, _ = key.GetStringValue("RadeonSoftwareVersion")
	adapter.Memory, _, _ = key.GetIntegerValue("HardwareInformation.qwMemorySize")
	return adapter
}

// resetQuery selects the entries of the System log since a time that say that a GPU stopped responding and was reset.
const resetQuery = `*[System[Provider[@Name='Display'] and EventID=4101 and TimeCreated[@SystemTime>='%s']]]`

// ResetsSince returns a line for each time since start that Windows has reset a GPU's driver.
func ResetsSince(ctx context.Context, start time.Time) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	query := fmt.Sprintf(resetQuery, start.UTC().Format("2006-01-02T15:04:05.000Z"))
	tool := filepath.Join(os.Getenv("SystemRoot"), "System32", "wevtutil.exe")
	printed, err := child.Command(ctx, tool, "qe", "System", "/f:xml", "/c:20", "/q:"+query).Output()
	if err != nil {
		return nil, fmt.Errorf("reading the System log with wevtutil: %w", err)
	}
	return parseResets(string(printed))
}

// LockAdapter is Lock on Windows. Its file lies in ProgramData, where every user can make and read one.
func LockAdapter(ctx context.Context, pci string, waiting func()) (unlock func(), err error) {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		return nil, fmt.Errorf("locking the GPU: %w", err)
	}
	path := filepath.Join(dir, "hipmatrix", "gpu-"+strings.ReplaceAll(pci, ":", "-")+".lock")
	if _, err := os.Stat(path); err != nil {
		// If another process makes it first, this fails and the lock is there all the same.
		_ = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
	}
	return LockPath(ctx, path, waiting)
}
