package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

const (
	// KillSignal is the Signal in the Exit of a process that Kill ended.
	KillSignal = jobTerminated
	// ProgramSuffix ends the name of a file that can be started.
	ProgramSuffix = ".exe"
)

// BecomeSupervisor prepares this process to start jobs. It puts itself into a job object, so that
// whatever it starts, such as a compiler, dies with it. No process below it opens an error dialog.
func BecomeSupervisor() (Limits, error) {
	windows.SetErrorMode(windows.SEM_FAILCRITICALERRORS | windows.SEM_NOGPFAULTERRORBOX | windows.SEM_NOOPENFILEERRORBOX)
	job, err := newJobObject() // It stays open until this process ends.
	if err != nil {
		return Limits{}, err
	}
	if err := windows.AssignProcessToJobObject(job, windows.CurrentProcess()); err != nil {
		return Limits{}, fmt.Errorf("joining a job object: %w", err)
	}
	return Limits{}, nil
}

// newJobObject returns a job object whose processes die when its handle is closed, and at once on an exception.
func newJobObject() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, fmt.Errorf("creating a job object: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(fmt.Errorf("setting up a job object: %w", err), windows.CloseHandle(job))
	}
	return job, nil
}

// HasRoom reports whether the volume of dir can take that many bytes.
// One that does not tell its size has room, and the error says why it did not tell.
func HasRoom(dir string, size uint64) (bool, error) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	if err != nil {
		return true, &fs.PathError{Op: "GetDiskFreeSpaceEx", Path: dir, Err: err}
	}
	return free >= size, nil
}

// WithoutForks calls write. Windows has no fork that could hold a file open.
func WithoutForks(write func() error) error { return write() }

// PipePath reports that a pipe has no path on Windows.
func PipePath(*os.File) (string, error) { return "", errors.New("a command of the host needs Linux") }

// KillDescendants has nothing to do: no process can leave its job object, and Wait has emptied that.
func KillDescendants(time.Duration) {}

// Process is a process that was started. It and all its descendants are in a job object of their own.
type Process struct {
	handle windows.Handle
	// used is the processor time of each thread at the last sample.
	used map[int]time.Duration

	mu  sync.Mutex
	job windows.Handle // 0 once Wait has closed it
}

// Start starts a process that dies when this one does.
func Start(command Command) (*Process, error) {
	job, err := newJobObject()
	if err != nil {
		return nil, err
	}
	handle, err := createIn(job, command)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", command.Argv[0], err), windows.CloseHandle(job))
	}
	return &Process{handle: handle, job: job}, nil
}

// createIn creates a process that is in the job object from its first instruction, which package os cannot do.
func createIn(job windows.Handle, command Command) (windows.Handle, error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer input.Close()
	output, events := windows.Handle(command.Output.Fd()), windows.Handle(command.Events.Fd())
	attributes, err := attributesFor(job, []windows.Handle{windows.Handle(input.Fd()), output, events})
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Flags = windows.STARTF_USESTDHANDLES
	startup.StdInput, startup.StdOutput, startup.StdErr = windows.Handle(input.Fd()), output, output

	program, programErr := windows.UTF16PtrFromString(command.Argv[0])
	line, lineErr := windows.UTF16PtrFromString(windows.ComposeCommandLine(command.Argv))
	dir, dirErr := windows.UTF16PtrFromString(command.Dir)
	if err := errors.Join(programErr, lineErr, dirErr); err != nil {
		return 0, err
	}
	env := environmentBlock(append(slices.Clone(command.Env), fmt.Sprintf("%s=%d", wire.EventFDVariable, events)))
	const flags = windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	var created windows.ProcessInformation
	err = windows.CreateProcess(program, line, nil, nil, true, flags, &env[0], dir, &startup.StartupInfo, &created)
	if err != nil {
		return 0, err
	}
	return created.Process, windows.CloseHandle(created.Thread)
}

// attributesFor gives a new process its job object, and these handles and no others.
func attributesFor(job windows.Handle, inherited []windows.Handle) (*windows.ProcThreadAttributeListContainer, error) {
	const jobList = 0x0002000d // PROC_THREAD_ATTRIBUTE_JOB_LIST
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return nil, err
	}
	for _, handle := range inherited {
		err = errors.Join(err, windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT))
	}
	const size = unsafe.Sizeof(job)
	err = errors.Join(err,
		attributes.Update(jobList, unsafe.Pointer(&job), size),
		attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
			unsafe.Pointer(&inherited[0]), size*uintptr(len(inherited))))
	if err != nil {
		attributes.Delete()
		return nil, err
	}
	return attributes, nil
}

// environmentBlock keeps the last setting of each variable, whatever the case of its name, and sorts them.
func environmentBlock(env []string) []uint16 {
	var names []string
	settings := map[string]string{}
	for _, setting := range env {
		name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
		names = append(names, name)
		settings[name] = setting
	}
	slices.Sort(names)
	var block strings.Builder
	for _, name := range slices.Compact(names) {
		block.WriteString(settings[name] + "\x00")
	}
	return utf16.Encode([]rune(block.String() + "\x00"))
}

// Wait waits for the process, and kills the rest of its job object.
func (p *Process) Wait() (Exit, error) {
	defer p.release()
	if _, err := windows.WaitForSingleObject(p.handle, windows.INFINITE); err != nil {
		return Exit{}, err
	}
	var code uint32
	if err := windows.GetExitCodeProcess(p.handle, &code); err != nil {
		return Exit{}, err
	}
	exit := WindowsExit(code)
	var created, ended, system, user windows.Filetime
	if windows.GetProcessTimes(p.handle, &created, &ended, &system, &user) == nil {
		exit.CPU = duration(system) + duration(user)
	}
	return exit, nil
}

// timeUnit is what Windows counts processor time in.
const timeUnit = 100 * time.Nanosecond

func duration(t windows.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * timeUnit
}

// release empties the job object and closes it. It waits a moment for the
// descendants to go, since Windows cannot remove a folder that one still has open.
func (p *Process) release() {
	p.Kill()
	for tries := 0; tries < 200 && len(p.members()) > 0; tries++ {
		time.Sleep(10 * time.Millisecond)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = windows.CloseHandle(p.handle)
	_ = windows.CloseHandle(p.job)
	p.job = 0
}

// Kill kills the process and its descendants.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.job != 0 {
		_ = windows.TerminateJobObject(p.job, killedCode)
	}
}

// members returns the ids of the processes in the job object. It stops soon after MaxProcesses.
func (p *Process) members() []uintptr {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.job == 0 {
		return nil // The handle 0 would stand for the supervisor's own job object.
	}
	list := &struct {
		assigned, listed uint32
		ids              [MaxProcesses + 1]uintptr
	}{}
	// A list that is too short is filled all the same.
	_ = windows.QueryInformationJobObject(p.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	return list.ids[:min(int(list.listed), len(list.ids))]
}
