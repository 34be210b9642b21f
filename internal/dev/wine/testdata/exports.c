// A real DLL, unlike the bridge, with exports of the kinds that HIP's has.
#define EXPORT __declspec(dllexport) int

EXPORT hipFree(void) { return 0; }
EXPORT __hipRegisterFunction(void) { return 0; }

// These have the names that Microsoft's ABI gives to a C++ function and to a member of a class.
#pragma comment(linker, "/export:?hipExtModuleLaunchKernel@@YA?AW4hipError_t@@PEAX@Z=hipFree")
#pragma comment(linker, "/export:?hipMember@Device@@QEAAHXZ=hipFree")
