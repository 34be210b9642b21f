package script

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// samples returns generated scripts, mutated ones, and ones whose ops were shuffled or dropped at random.
func samples(count int) []Script {
	random := seeded(1)
	var all []Script
	for range count {
		s := Generator{}.Generate(random)
		mutated := Generator{}.Mutate(random, s, Generator{}.Generate(random))
		mangled := filter(mutated.Ops, func(Op) bool { return random.IntN(6) > 0 })
		for range 4 {
			i, j := random.IntN(len(mangled)), random.IntN(len(mangled))
			mangled[i], mangled[j] = mangled[j], mangled[i]
		}
		all = append(all, s, mutated, Script{mangled})
	}
	return all
}

// write makes a script from lines such as "hipMalloc size=64". Ops are numbered from 1.
func write(lines ...string) Script {
	var s Script
	for i, line := range lines {
		op := Op{ID: i + 1, Picks: map[string]string{}}
		var name []string
		for word := range strings.FieldsSeq(line) {
			if pick, choice, found := strings.Cut(word, "="); found {
				op.Picks[strings.ReplaceAll(pick, "_", " ")] = choice
			} else {
				name = append(name, word)
			}
		}
		op.Name = strings.Join(name, " ")
		s.Ops = append(s.Ops, op)
	}
	return s
}

func functionsOf(s Script) string {
	var names []string
	for _, c := range s.Lower().Calls {
		names = append(names, strings.TrimPrefix(c.Function, "hip"))
	}
	return strings.Join(names, " ")
}

func TestEveryScriptGivesAValidProgram(t *testing.T) {
	called := map[string]bool{}
	for i, s := range samples(600) {
		lowered := s.Lower()
		if err := s.Check(); err != nil {
			t.Fatalf("script %d: %v", i, err)
		}
		if err := lowered.Program.Validate(); err != nil {
			t.Fatalf("script %d: %v\n%s", i, err, lowered.Program.Source())
		}
		if err := usesWhatItEnded(lowered); err != nil {
			t.Fatalf("script %d: %v\n%s", i, err, lowered.Program.Source())
		}
		calls := lowered.Calls
		for step := range lowered.Program.All() {
			if step.Action != prog.Call {
				continue
			}
			if calls[0].Function != step.Name || calls[0].Op != step.Tag {
				t.Fatalf("script %d describes %s of op %d as %+v", i, step.Name, step.Tag, calls[0])
			}
			called[step.Name], calls = true, calls[1:]
		}
	}
	if len(Functions()) < 150 {
		t.Errorf("the table has %d functions", len(Functions()))
	}
	if unused := filter(Functions(), func(name string) bool { return !called[name] }); len(unused) > 0 {
		t.Errorf("no program calls %v", unused)
	}
}

// usesWhatItEnded looks at the program alone, for a variable that appears after a call that may have destroyed it.
func usesWhatItEnded(lowered Lowered) error {
	enders := strings.Fields(`hipFree hipHostFree hipFreeHost hipFreeAsync hipStreamDestroy hipEventDestroy hipFreeArray
		hipGraphDestroy hipGraphExecDestroy hipGraphDestroyNode hipMemPoolDestroy hipMemRelease hipMemAddressFree
		hipModuleUnload hipArrayDestroy`)
	ended, inGraph := map[string]string{}, map[string]bool{}
	var mentioned func(all []prog.Expr) string
	mentioned = func(all []prog.Expr) string {
		for _, e := range all {
			if e.Op == prog.Variable && ended[e.Name] != "" {
				return e.Name
			}
			if name := mentioned(e.Args); name != "" {
				return name
			}
		}
		return ""
	}
	calls := lowered.Calls
	for step := range lowered.Program.All() {
		if name := mentioned(step.Args); name != "" && step.Action != prog.Check {
			return fmt.Errorf("%s %s uses %s after %s", step.Action, step.Name, name, ended[name])
		}
		if step.Action != prog.Call {
			continue
		}
		// The memory of a graph comes back with each launch.
		if strings.Contains(calls[0].State, "capturing stream") && strings.HasPrefix(step.Name, "hipMalloc") {
			inGraph[step.Args[0].Name] = true
		}
		if slices.Contains(enders, step.Name) && calls[0].Flaw == "" {
			if first := step.Args[0]; first.Field != "dptr" && !inGraph[first.Name] {
				ended[first.Name] = step.Name
			}
		}
		calls = calls[1:]
	}
	return nil
}

func TestASeedGivesTheSameProgramsAndTheySurviveJSON(t *testing.T) {
	again := samples(30)
	for i, s := range samples(30) {
		data, err := json.Marshal(again[i])
		var read Script
		if err != nil || json.Unmarshal(data, &read) != nil {
			t.Fatalf("script %d does not survive JSON: %v", i, err)
		}
		if s.Lower().Program.Source() != read.Lower().Program.Source() {
			t.Fatalf("script %d differs", i)
		}
	}
}

func TestOnlyAllowedFunctionsAreCalled(t *testing.T) {
	g := Generator{Allow: func(name string) bool { return !strings.Contains(name, "Graph") && name != compiler }}
	random := seeded(2)
	for _, other := range samples(30) {
		for _, s := range []Script{g.Generate(random), g.Mutate(random, other, other)} {
			for _, c := range s.Lower().Calls {
				if !g.Allow(c.Function) {
					t.Fatalf("a program calls %s", c.Function)
				}
			}
		}
	}
}

func TestTheHostWaitsExactlyWhereWorkWouldRace(t *testing.T) {
	const (
		two   = "StreamCreateWithFlags StreamCreateWithFlags Malloc Memcpy StreamSynchronize MemsetAsync "
		first = "hipMemsetAsync stream=#1"
	)
	start := []string{
		"hipStreamCreateWithFlags hipStream=NonBlocking", "hipStreamCreateWithFlags hipStream=NonBlocking", "hipMalloc", first,
	}
	for want, lines := range map[string][]string{
		"MemsetAsync StreamSynchronize":                   {first},
		"StreamSynchronize MemsetAsync StreamSynchronize": {"hipMemsetAsync stream=#2"},
		"StreamSynchronize Free":                          {"hipFree", first},
		"EventCreate EventRecord StreamWaitEvent MemsetAsync DeviceSynchronize": {
			"hipEventCreate", "hipEventRecord stream=#1", "hipStreamWaitEvent stream=#2", "hipMemsetAsync stream=#2",
		},
	} {
		if got := functionsOf(write(slices.Concat(start, lines)...)); got != two+want {
			t.Errorf("%v gives %s", lines, got)
		}
	}
}

func TestAGraphThatRacesOrHasLostItsMemoryIsNotLaunched(t *testing.T) {
	for _, c := range []struct {
		between  string
		launched bool
	}{{"hipGraphAddMemsetNode", true}, {"hipGraphAddMemsetNode after=none", false}, {"hipFree", false}} {
		s := write("hipMalloc", "hipGraphCreate", "hipGraphAddMemsetNode", c.between, "hipGraphInstantiate", "hipGraphLaunch")
		if got := functionsOf(s); strings.Contains(got, "GraphLaunch") != c.launched {
			t.Errorf("with %s, the calls are %s", c.between, got)
		}
	}
}

// HIP would write past the node, and the crashes that follow by chance would pass for regressions.
func TestACopyThatWasGivenAsAStructIsNeverChangedAsA1DOne(t *testing.T) {
	for adder, changed := range map[string]bool{"hipGraphAddMemcpyNode1D": true, "hipGraphAddMemcpyNode": false} {
		for _, setter := range []string{"hipGraphMemcpyNodeSetParams1D", "hipGraphExecMemcpyNodeSetParams1D"} {
			s := write("hipMalloc", "hipMalloc", "hipGraphCreate", adder, "hipGraphInstantiate", setter+" other_form=yes")
			if got := functionsOf(s); strings.Contains(got, "SetParams1D") != changed {
				t.Errorf("with %s and %s, the calls are %s", adder, setter, got)
			}
		}
	}
}

func TestTheTargetOfCapturedWorkIsCheckedBeforeAnyLaunch(t *testing.T) {
	s := write("hipMalloc size=64", "hipStreamCreate", "hipMemset", "check bytes",
		"hipStreamBeginCapture", "hipMemsetAsync stream=#2", "hipStreamEndCapture", "check bytes")
	var writers []string
	for step := range s.Lower().Program.All() {
		if step.Action == prog.CheckBytes {
			writers = append(writers, step.Note)
		}
	}
	if !slices.Equal(writers, []string{"hipMemset", "hipMemsetAsync"}) {
		t.Errorf("the bytes are checked after %v", writers)
	}
}

// A call that counts as valid makes a refusal by a newer release a regression.
func TestAQuestionThatMayBeRefusedDoesNotCountAsValid(t *testing.T) {
	for lines, valid := range map[string]bool{
		"hipDeviceGetPCIBusId":                                true,
		"hipDeviceGetPCIBusId length=4":                       false,
		"hipHostMalloc, hipHostGetFlags":                      true,
		"hipMalloc, hipHostGetFlags":                          false,
		"hipMalloc, hipMemGetAddressRange":                    true,
		"take heap, hipMemGetAddressRange":                    false,
		"hipEventCreate, hipEventRecord, hipEventElapsedTime": true,
		"hipEventCreate, hipEventElapsedTime":                 false,
		"hipDeviceEnablePeerAccess":                           false,
	} {
		calls := write(strings.Split(lines, ", ")...).Lower().Calls
		if last := calls[len(calls)-1]; last.Valid != valid || !strings.Contains(lines, last.Function) {
			t.Errorf("%s ends with %+v", lines, last)
		}
	}
}

func TestNothingIsDemandedThatCUDAWasSeenToContradict(t *testing.T) {
	s := write("hipMalloc", "hipPointerGetAttribute")
	s.Ops[1].Picks[pointerPrefix] = "IS_LEGACY_HIP_IPC_CAPABLE"
	if calls := s.Lower().Calls; len(calls) != 2 || calls[1].Valid {
		t.Errorf("the question about IPC gives the calls %+v", calls)
	}
	for _, sample := range samples(150) {
		lowered := sample.Lower()
		calls := lowered.Calls
		for step := range lowered.Program.All() {
			if step.Action != prog.Call {
				continue
			}
			const width = 4
			if strings.HasPrefix(step.Name, "hipMemcpy2D") && calls[0].Flaw == "unknown kind" && step.Args[width].N == 0 {
				t.Fatalf("an empty copy must refuse its kind:\n%s", lowered.Program.Source())
			}
			calls = calls[1:]
		}
	}
}

func TestAFillAcrossTwoMappingsChangesBoth(t *testing.T) {
	const access = "hipMemSetAccess"
	source := write("hipMemAddressReserve", "hipMemCreate", "hipMemMap", access, "hipMemCreate", "hipMemMap", access,
		"hipMemset across=yes", "check bytes", "check bytes").Lower().Program.Source()
	for _, want := range []string{"2096896, 17, 512)", ", 0, 256, 0x11)", ", 2096896, 2 * MiB, 0x11)"} {
		if !strings.Contains(source, want) {
			t.Errorf("the program lacks %q:\n%s", want, source)
		}
	}
}

func TestTheModelPredictsBytes(t *testing.T) {
	const fill = "hipMemset2DAsync width=2 height=2 target_padding=1 stream=#2"
	stripes := "{5 128} {16 129} {43 130}"
	for want, lines := range map[string][]string{
		"[[{2 17} {1 128} {2 17} {16 129} {43 130}]]": {fill},
		"[[{2 17} {1 128} {2 17} {16 129} {43 130}]] ": {
			"hipStreamBeginCapture", fill, "hipStreamEndCapture", "hipGraphInstantiate", "hipGraphLaunch",
		},
		// The fill may have run, been captured or been refused, so its rows are left out.
		"[[{1 128}] [" + strings.TrimPrefix(stripes, "{5 128} ") + "]]": {
			"hipStreamBeginCapture", "hipDeviceSynchronize", fill, "hipStreamEndCapture",
		},
	} {
		s := write(slices.Concat([]string{"hipMalloc size=64", "hipStreamCreate"}, lines, []string{"check bytes"})...)
		var spans [][]prog.Span
		for step := range s.Lower().Program.All() {
			if step.Action == prog.CheckBytes {
				spans = append(spans, step.Spans)
			}
		}
		if got := fmt.Sprint(spans); got != strings.TrimSpace(want) {
			t.Errorf("%v is checked for %s, not %s", lines, got, want)
		}
	}
}

func TestTheModelKnowsThatAHandleKeepsItsMemory(t *testing.T) {
	lines := []string{
		"hipMemAddressReserve size=1073741824", "hipMemCreate large=yes", "hipMemMap", "hipMemRetainAllocationHandle",
		"hipMemRelease", "hipMemUnmap", "hipMemGetInfo",
	}
	const taken = "the memory taken by live allocations"
	if source := write(lines...).Lower().Program.Source(); !strings.Contains(source, taken) {
		t.Errorf("the first handle is not checked to hold its memory:\n%s", source)
	}
	released := write(slices.Insert(lines, 5, "hipMemRelease")...).Lower().Program.Source()
	if strings.Contains(released, taken) || !strings.Contains(released, "<=, 256 * MiB") {
		t.Errorf("the memory is not checked to come back:\n%s", released)
	}
}

func TestShrinkingLeavesWhatThePredicateNeeds(t *testing.T) {
	holds := func(s Script) bool {
		return slices.ContainsFunc(s.Lower().Calls, func(c Call) bool {
			return strings.HasPrefix(c.Function, "hipMemset") && strings.Contains(c.State, "capturing stream")
		})
	}
	found := filter(samples(30), holds)
	if len(found) < 3 {
		t.Fatalf("only %d scripts capture a fill", len(found))
	}
	for _, s := range found {
		asked := map[string]bool{}
		small := Shrink(s, func(candidate Script) bool {
			program := candidate.Lower().Program
			if err := program.Validate(); err != nil || asked[program.Hash()] {
				t.Fatalf("asked again, or about an invalid program (%v):\n%s", err, program.Source())
			}
			asked[program.Hash()] = true
			return holds(candidate)
		})
		if !holds(small) || len(small.Lower().Calls) >= 10 {
			t.Errorf("after %d questions, %s is left", len(asked), functionsOf(small))
		}
	}
}

// The compiler checks each row against the function's declaration.
func TestProgramsCompileAgainstTheNewestHeaders(t *testing.T) {
	runtimes := testrig.Runtimes(t)
	uncompiled := map[string]bool{}
	for _, name := range Functions() {
		uncompiled[name] = true
	}
	var includes, programs strings.Builder
	for i, s := range samples(600) {
		lowered := s.Lower()
		if !slices.ContainsFunc(lowered.Calls, func(c Call) bool { return uncompiled[c.Function] }) {
			continue
		}
		for _, c := range lowered.Calls {
			delete(uncompiled, c.Function)
		}
		fmt.Fprintf(&programs, "namespace program%d {\n", i)
		for line := range strings.Lines(lowered.Program.Source()) {
			if strings.HasPrefix(line, "#include") {
				includes.WriteString(line)
			} else {
				programs.WriteString(line)
			}
		}
		programs.WriteString("}\n#undef exit\n")
	}
	include := runtimes[len(runtimes)-1].Include()
	gcc := exec.CommandContext(t.Context(), testrig.Need(t, "g++"),
		"-fsyntax-only", "-w", "-D__HIP_PLATFORM_AMD__", "-I", include, "-x", "c++", "-")
	gcc.Stdin = strings.NewReader(includes.String() + programs.String())
	if output, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.6000s", err, output)
	}
}
