package hipcgo

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo/internal/loader"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
	"github.com/hipmatrix/hipmatrix/results"
)

// Status is a hipError_t, or the CUDA status of the same meaning.
type Status int32

// Success is hipSuccess.
const Success Status = 0

// String returns HIP's name for s.
func (s Status) String() string { return s.NameFor("") }

// NameFor is String for what a function gave. hiprtc's functions number their statuses in their own way.
func (s Status) NameFor(function string) string {
	return cmp.Or(abi.StatusName(function, int32(s)), "status "+strconv.Itoa(int(s)))
}

// Argument is a Word, a *Variable, a Handle or StackAddress.
type Argument interface {
	text() string
}

// Word is an integer, handle or address, passed by value.
type Word struct {
	Value int64
	Text  string // stands for the value in the record, if not empty
}

func (w Word) text() string { return cmp.Or(w.Text, strconv.FormatInt(w.Value, 10)) }

// StackAddress is the address of a 64-byte variable on the calling thread's C stack. A call takes at most one.
type StackAddress struct{}

func (StackAddress) text() string { return "&local" }

// Handle passes a variable by value: the Bytes of a handle, or the Fields of another struct of more than 16 bytes.
// A call takes 64 bytes in this way, and six other arguments beside them.
type Handle struct{ *Variable }

func (h Handle) text() string { return h.Name }

// Variable is C memory whose address is passed, for the call to read or to fill.
type Variable struct {
	Name string
	Type string // as C spells it: "size_t", "void *", "hipPointerAttribute_t"
	// Fields holds the value by field, such as "location.id", and under "" for a
	// scalar. What it lacks is zero for the call, and all of it is read back afterwards.
	Fields map[string]int64
	// Bytes takes the place of Fields for a hipIpcMemHandle_t or hipIpcEventHandle_t.
	Bytes []byte

	memory  []byte
	address int64
}

func (v *Variable) text() string { return "&" + v.Name }

// Call calls a function that returns a hipError_t or hiprtcResult. An error means that the call was not made.
func (l *Library) Call(function string, arguments ...Argument) (Status, error) {
	target, symbol, err := l.find(function)
	if err != nil {
		return 0, err
	}
	if len(arguments) > abi.MaxArguments {
		return 0, fmt.Errorf("%s: more than %d arguments", function, abi.MaxArguments)
	}
	words, texts, onStack := make([]int64, len(arguments)), make([]string, len(arguments)), -1
	contents := map[int][]byte{}
	for i, argument := range arguments {
		texts[i] = argument.text()
		switch argument := argument.(type) {
		case Word:
			words[i] = argument.Value
		case StackAddress:
			onStack = i
		case Handle:
			if err := l.store(argument.Variable); err != nil {
				return 0, fmt.Errorf("%s: %w", function, err)
			}
			words[i] = argument.address
			contents[i] = argument.memory[:l.sizeOf(argument.Type)]
		case *Variable:
			if err := l.store(argument); err != nil {
				return 0, fmt.Errorf("%s: %w", function, err)
			}
			words[i] = argument.address
		}
	}
	if len(contents) > 0 {
		if words, err = passByValue(words, contents); err != nil {
			return 0, fmt.Errorf("%s: %w", function, err)
		}
	}
	var registers [loader.MaxArguments]int64
	copy(registers[:], l.abi.Arguments(function, words))

	call := results.Call{Name: symbol, Args: strings.Join(texts, ", ")}
	l.record(call)
	status := Status(target.Call(registers, onStack))
	var outputs []string
	for _, argument := range arguments {
		if variable, ok := argument.(*Variable); ok {
			outputs = append(outputs, l.fetch(variable)...)
		}
	}
	call.Status, call.Out = status.NameFor(function), strings.Join(outputs, ", ")
	l.record(call)
	return status, nil
}

// passByValue rearranges a call's words, of which some are the addresses of structs of more than 16 bytes, with these
// contents. On Linux for x86-64 such a struct takes no register, and lies on the stack. On Windows and on AArch64 its
// address is passed.
func passByValue(words []int64, contents map[int][]byte) ([]int64, error) {
	if runtime.GOARCH != "amd64" || runtime.GOOS == "windows" {
		return words, nil
	}
	const registers = 6
	var inRegisters, onStack []int64
	for i, word := range words {
		content, isStruct := contents[i]
		if !isStruct {
			inRegisters = append(inRegisters, word)
		}
		for part := range slices.Chunk(content, 8) {
			onStack = append(onStack, int64(binary.NativeEndian.Uint64(part)))
		}
	}
	if len(inRegisters) > registers || registers+len(onStack) > loader.MaxArguments {
		return nil, errors.New("too many arguments beside those that are passed by value")
	}
	return slices.Concat(inRegisters, make([]int64, registers-len(inRegisters)), onStack), nil
}

// sizeOf returns the size of a struct in whole words. Its layout must name its last field.
func (l *Library) sizeOf(ctype string) int {
	if abi.IsHandle(ctype) {
		return abi.HandleSize
	}
	layout, _ := l.abi.Layout(ctype)
	size := 0
	for _, field := range layout {
		size = max(size, field.Offset/8*8+8)
	}
	return size
}

// store writes the fields of v into its C memory.
func (l *Library) store(v *Variable) error {
	layout, known := l.abi.Layout(v.Type)
	if !known {
		return fmt.Errorf("%s has the unknown type %q", v.Name, v.Type)
	}
	if v.memory == nil {
		var err error
		if v.memory, v.address, err = loader.Allocate(abi.MaxSize); err != nil {
			return fmt.Errorf("allocating %s: %w", v.Name, err)
		}
	}
	clear(v.memory)
	copy(v.memory, v.Bytes)
	for name, value := range v.Fields {
		i := slices.IndexFunc(layout, func(field abi.Field) bool { return field.Name == name })
		switch {
		case i < 0:
			return fmt.Errorf("%s has no field %q", v.Type, name)
		case layout[i].Kind == abi.Int32:
			binary.NativeEndian.PutUint32(v.memory[layout[i].Offset:], uint32(value))
		default:
			binary.NativeEndian.PutUint64(v.memory[layout[i].Offset:], uint64(value))
		}
	}
	return nil
}

// fetch reads the fields of v back, and describes those that the call may have written.
func (l *Library) fetch(v *Variable) (outputs []string) {
	layout, _ := l.abi.Layout(v.Type)
	if abi.IsHandle(v.Type) {
		v.Bytes = slices.Clone(v.memory[:abi.HandleSize])
	}
	before := v.Fields
	v.Fields = make(map[string]int64, len(layout))
	for _, field := range layout {
		value := int64(binary.NativeEndian.Uint64(v.memory[field.Offset:]))
		if field.Kind == abi.Int32 {
			value = int64(int32(binary.NativeEndian.Uint32(v.memory[field.Offset:])))
		}
		v.Fields[field.Name] = value
		if old, given := before[field.Name]; !given || old != value {
			outputs = append(outputs, strings.TrimSuffix(v.Name+"."+field.Name, ".")+" = "+l.format(field, value))
		}
	}
	return outputs
}

func (l *Library) format(field abi.Field, value int64) string {
	if field.Kind == abi.Address {
		return "0x" + strconv.FormatUint(uint64(value), 16)
	}
	if field.Enum != "" {
		return l.Name(field.Enum, value)
	}
	return strconv.FormatInt(value, 10)
}

// Name returns the constant that starts with prefix and has a value, or else the value in decimal.
func (l *Library) Name(prefix string, value int64) string {
	for name, candidate := range l.abi.Constants(prefix) {
		if candidate == value {
			return name
		}
	}
	return strconv.FormatInt(value, 10)
}
