package cases

import "github.com/hipmatrix/hipmatrix/cases/internal/hip"

// commonCode serves most cases that need a kernel. Releases that keep compiled code then compile it once for a cell.
const commonCode = `
__device__ int counter;
extern "C" __global__ void idle() {}
extern "C" __global__ void store(int *out, int value) { out[threadIdx.x] = value; }
extern "C" __global__ void read_counter(int *out) { *out = counter; }
`

const (
	intSize = 4 * hip.Bytes
	// storeArgumentsSize is the size of a pointer and an int.
	storeArgumentsSize = 8 + intSize
	// mark is a value for kernels to store. All of its bytes are markByte.
	mark     hip.Int = 0x2a2a2a2a
	markByte byte    = 0x2a
)

// compiled returns a module with device code. hiprtc compiles it, so no case needs a compiler of its own.
func compiled(t *hip.T, code string, options ...string) hip.Module {
	t.Free(hip.Null) // as AMD's tests do, to have a current device
	source := t.RTCCreateProgram(code)
	t.RTCCompileProgram(source, options...)
	return t.ModuleLoadData(t.RTCGetCode(source))
}

// commonKernel returns a kernel of commonCode.
func commonKernel(t *hip.T, name string) hip.Function {
	return t.ModuleGetFunction(compiled(t, commonCode), hip.Text(name))
}

// ownKernel returns the kernel named "run" in a case's own code.
func ownKernel(t *hip.T, code string) hip.Function {
	return t.ModuleGetFunction(compiled(t, code), hip.Text("run"))
}

// checkStored waits for the device, and demands an int in its memory.
func checkStored(t *hip.T, p hip.Pointer, value hip.Operand) {
	t.DeviceSynchronize()
	t.Check("the value that the kernel stored", t.DeviceInt(p).Is(value))
}
