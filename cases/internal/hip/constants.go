package hip

// Statuses.
const (
	Success                          Constant = "hipSuccess"
	ErrorInvalidValue                Constant = "hipErrorInvalidValue"
	ErrorOutOfMemory                 Constant = "hipErrorOutOfMemory"
	ErrorInvalidPitchValue           Constant = "hipErrorInvalidPitchValue"
	ErrorInvalidMemcpyDirection      Constant = "hipErrorInvalidMemcpyDirection"
	ErrorInvalidDevice               Constant = "hipErrorInvalidDevice"
	ErrorInvalidHandle               Constant = "hipErrorInvalidHandle"
	ErrorIllegalState                Constant = "hipErrorIllegalState"
	ErrorNotReady                    Constant = "hipErrorNotReady"
	ErrorHostMemoryAlreadyRegistered Constant = "hipErrorHostMemoryAlreadyRegistered"
	ErrorHostMemoryNotRegistered     Constant = "hipErrorHostMemoryNotRegistered"
	ErrorStreamCaptureUnsupported    Constant = "hipErrorStreamCaptureUnsupported"
	ErrorStreamCaptureInvalidated    Constant = "hipErrorStreamCaptureInvalidated"
	ErrorStreamCaptureUnjoined       Constant = "hipErrorStreamCaptureUnjoined"
	ErrorStreamCaptureImplicit       Constant = "hipErrorStreamCaptureImplicit"
	ErrorStreamCaptureWrongThread    Constant = "hipErrorStreamCaptureWrongThread"
	ErrorCapturedEvent               Constant = "hipErrorCapturedEvent"
)

// Memory.
const (
	MemoryTypeUnregistered        Constant = "hipMemoryTypeUnregistered"
	MemoryTypeHost                Constant = "hipMemoryTypeHost"
	MemoryTypeDevice              Constant = "hipMemoryTypeDevice"
	MemoryTypeManaged             Constant = "hipMemoryTypeManaged"
	MemcpyHostToDevice            Constant = "hipMemcpyHostToDevice"
	MemcpyDeviceToHost            Constant = "hipMemcpyDeviceToHost"
	MemcpyDeviceToDevice          Constant = "hipMemcpyDeviceToDevice"
	MemcpyDefault                 Constant = "hipMemcpyDefault"
	HostMallocDefault             Constant = "hipHostMallocDefault"
	HostMallocMapped              Constant = "hipHostMallocMapped"
	HostRegisterDefault           Constant = "hipHostRegisterDefault"
	MemAdviseSetReadMostly        Constant = "hipMemAdviseSetReadMostly"
	MemAdviseSetPreferredLocation Constant = "hipMemAdviseSetPreferredLocation"
	MemPoolAttrReleaseThreshold   Constant = "hipMemPoolAttrReleaseThreshold"
	MemPoolAttrReservedMemCurrent Constant = "hipMemPoolAttrReservedMemCurrent"
	MemPoolAttrUsedMemCurrent     Constant = "hipMemPoolAttrUsedMemCurrent"
	MemPoolAttrUsedMemHigh        Constant = "hipMemPoolAttrUsedMemHigh"
)

// Pointer attributes.
const (
	PointerAttributeMemoryType    Constant = "HIP_POINTER_ATTRIBUTE_MEMORY_TYPE"
	PointerAttributeBufferID      Constant = "HIP_POINTER_ATTRIBUTE_BUFFER_ID"
	PointerAttributeIsManaged     Constant = "HIP_POINTER_ATTRIBUTE_IS_MANAGED"
	PointerAttributeRangeSize     Constant = "HIP_POINTER_ATTRIBUTE_RANGE_SIZE"
	PointerAttributeMempoolHandle Constant = "HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE"
)

// Streams, events and capture.
const (
	StreamNonBlocking              Constant = "hipStreamNonBlocking"
	EventDisableTiming             Constant = "hipEventDisableTiming"
	EventInterprocess              Constant = "hipEventInterprocess"
	StreamCaptureModeGlobal        Constant = "hipStreamCaptureModeGlobal"
	StreamCaptureModeThreadLocal   Constant = "hipStreamCaptureModeThreadLocal"
	StreamCaptureModeRelaxed       Constant = "hipStreamCaptureModeRelaxed"
	StreamCaptureStatusNone        Constant = "hipStreamCaptureStatusNone"
	StreamCaptureStatusActive      Constant = "hipStreamCaptureStatusActive"
	StreamCaptureStatusInvalidated Constant = "hipStreamCaptureStatusInvalidated"
)

// The device.
const (
	DeviceAttributeIntegrated                       Constant = "hipDeviceAttributeIntegrated"
	DeviceAttributeManagedMemory                    Constant = "hipDeviceAttributeManagedMemory"
	DeviceAttributePageableMemoryAccess             Constant = "hipDeviceAttributePageableMemoryAccess"
	DeviceAttributeMemoryPoolsSupported             Constant = "hipDeviceAttributeMemoryPoolsSupported"
	DeviceAttributeVirtualMemoryManagementSupported Constant = "hipDeviceAttributeVirtualMemoryManagementSupported"
	DeviceAttributeHostRegisterSupported            Constant = "hipDeviceAttributeHostRegisterSupported"
	DeviceAttributeUnifiedAddressing                Constant = "hipDeviceAttributeUnifiedAddressing"
	DeviceAttributeStreamPrioritiesSupported        Constant = "hipDeviceAttributeStreamPrioritiesSupported"
	DeviceAttributeMaxGridDimY                      Constant = "hipDeviceAttributeMaxGridDimY"
	LimitStackSize                                  Constant = "hipLimitStackSize"
	LimitMallocHeapSize                             Constant = "hipLimitMallocHeapSize"
)
