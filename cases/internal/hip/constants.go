package hip

// Statuses.
const (
	Success                          Constant = "hipSuccess"
	ErrorInvalidValue                Constant = "hipErrorInvalidValue"
	ErrorOutOfMemory                 Constant = "hipErrorOutOfMemory"
	ErrorInvalidMemcpyDirection      Constant = "hipErrorInvalidMemcpyDirection"
	ErrorInvalidDevice               Constant = "hipErrorInvalidDevice"
	ErrorInvalidImage                Constant = "hipErrorInvalidImage"
	ErrorInvalidContext              Constant = "hipErrorInvalidContext"
	ErrorInvalidHandle               Constant = "hipErrorInvalidHandle"
	ErrorNotFound                    Constant = "hipErrorNotFound"
	ErrorPeerAccessAlreadyEnabled    Constant = "hipErrorPeerAccessAlreadyEnabled"
	ErrorPeerAccessNotEnabled        Constant = "hipErrorPeerAccessNotEnabled"
	RTCErrorCompilation              Constant = "HIPRTC_ERROR_COMPILATION"
	ErrorNotReady                    Constant = "hipErrorNotReady"
	ErrorHostMemoryAlreadyRegistered Constant = "hipErrorHostMemoryAlreadyRegistered"
	ErrorStreamCaptureUnsupported    Constant = "hipErrorStreamCaptureUnsupported"
	ErrorStreamCaptureInvalidated    Constant = "hipErrorStreamCaptureInvalidated"
	ErrorStreamCaptureUnjoined       Constant = "hipErrorStreamCaptureUnjoined"
	ErrorStreamCaptureImplicit       Constant = "hipErrorStreamCaptureImplicit"
	ErrorCapturedEvent               Constant = "hipErrorCapturedEvent"
)

// Memory.
const (
	MemoryTypeUnregistered        Constant = "hipMemoryTypeUnregistered"
	MemoryTypeHost                Constant = "hipMemoryTypeHost"
	MemoryTypeDevice              Constant = "hipMemoryTypeDevice"
	MemoryTypeManaged             Constant = "hipMemoryTypeManaged"
	MemcpyHostToHost              Constant = "hipMemcpyHostToHost"
	MemcpyHostToDevice            Constant = "hipMemcpyHostToDevice"
	MemcpyDeviceToHost            Constant = "hipMemcpyDeviceToHost"
	MemcpyDeviceToDevice          Constant = "hipMemcpyDeviceToDevice"
	MemcpyDefault                 Constant = "hipMemcpyDefault"
	HostMallocDefault             Constant = "hipHostMallocDefault"
	HostRegisterDefault           Constant = "hipHostRegisterDefault"
	MemAdviseSetReadMostly        Constant = "hipMemAdviseSetReadMostly"
	MemAdviseSetPreferredLocation Constant = "hipMemAdviseSetPreferredLocation"
	MemRangeLastPrefetchLocation  Constant = "hipMemRangeAttributeLastPrefetchLocation"
	MemPoolAttrReleaseThreshold   Constant = "hipMemPoolAttrReleaseThreshold"
	MemPoolAttrReservedMemHigh    Constant = "hipMemPoolAttrReservedMemHigh"
	MemPoolAttrReservedMemCurrent Constant = "hipMemPoolAttrReservedMemCurrent"
)

// Pointer attributes.
const (
	PointerAttributeMemoryType Constant = "HIP_POINTER_ATTRIBUTE_MEMORY_TYPE"
	PointerAttributeIsManaged  Constant = "HIP_POINTER_ATTRIBUTE_IS_MANAGED"
)

// Streams, events and capture.
const (
	StreamNonBlocking              Constant = "hipStreamNonBlocking"
	EventInterprocess              Constant = "hipEventInterprocess"
	StreamCaptureModeGlobal        Constant = "hipStreamCaptureModeGlobal"
	StreamCaptureModeThreadLocal   Constant = "hipStreamCaptureModeThreadLocal"
	StreamCaptureModeRelaxed       Constant = "hipStreamCaptureModeRelaxed"
	StreamCaptureStatusNone        Constant = "hipStreamCaptureStatusNone"
	StreamCaptureStatusInvalidated Constant = "hipStreamCaptureStatusInvalidated"
)

// The device.
const (
	DeviceAttributeIntegrated                       Constant = "hipDeviceAttributeIntegrated"
	DeviceAttributePageableMemoryAccess             Constant = "hipDeviceAttributePageableMemoryAccess"
	DeviceAttributeMemoryPoolsSupported             Constant = "hipDeviceAttributeMemoryPoolsSupported"
	DeviceAttributeVirtualMemoryManagementSupported Constant = "hipDeviceAttributeVirtualMemoryManagementSupported"
	DeviceAttributeHostRegisterSupported            Constant = "hipDeviceAttributeHostRegisterSupported"
	DeviceAttributeUnifiedAddressing                Constant = "hipDeviceAttributeUnifiedAddressing"
	DeviceAttributeMaxGridDimY                      Constant = "hipDeviceAttributeMaxGridDimY"
	DeviceAttributeMaxThreadsPerBlock               Constant = "hipDeviceAttributeMaxThreadsPerBlock"
	DeviceAttributeMaxThreadsPerMultiProcessor      Constant = "hipDeviceAttributeMaxThreadsPerMultiProcessor"
	DeviceAttributeMaxSharedMemoryPerBlock          Constant = "hipDeviceAttributeMaxSharedMemoryPerBlock"
	DeviceAttributeWarpSize                         Constant = "hipDeviceAttributeWarpSize"
	DeviceAttributeCooperativeLaunch                Constant = "hipDeviceAttributeCooperativeLaunch"
	LimitStackSize                                  Constant = "hipLimitStackSize"
	LimitMallocHeapSize                             Constant = "hipLimitMallocHeapSize"
)
