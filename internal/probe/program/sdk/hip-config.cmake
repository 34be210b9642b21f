# The targets and variables of the packages hip and hiprtc. hipmatrix writes this file.
get_filename_component(HIP_PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(_hip hip HIP)
  set(${_hip}_INCLUDE_DIR "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip}_INCLUDE_DIRS "${HIP_PACKAGE_PREFIX_DIR}/include")
  set(${_hip}_LIB_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/lib")
  set(${_hip}_BIN_INSTALL_DIR "${HIP_PACKAGE_PREFIX_DIR}/bin")
  set(${_hip}_HIPCC_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipcc")
  set(${_hip}_HIPCONFIG_EXECUTABLE "${HIP_PACKAGE_PREFIX_DIR}/bin/hipconfig")
  set(${_hip}_LIBRARY hip::host hip::device)
  set(${_hip}_LIBRARIES hip::host hip::device)
endforeach()
if(TARGET hip::host)
  return()
endif()

add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${hip_LIB_INSTALL_DIR}/libamdhip64.so"
  INTERFACE_INCLUDE_DIRECTORIES "${hip_INCLUDE_DIR}")

add_library(hip::host INTERFACE IMPORTED)
set_target_properties(hip::host PROPERTIES
  INTERFACE_LINK_LIBRARIES hip::amdhip64
  INTERFACE_COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__=1")

set(_hip_flags "-x hip --offload-arch=$ENV{HIPMATRIX_ARCH} @HIP_FLAGS@")
add_library(hip::device INTERFACE IMPORTED)
set_target_properties(hip::device PROPERTIES
  INTERFACE_LINK_LIBRARIES hip::host
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:${_hip_flags}>"
  INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:CXX>:--hip-link;--offload-arch=$ENV{HIPMATRIX_ARCH}>")

# Before hiprtc had a library of its own, it was part of the runtime's.
add_library(hiprtc::hiprtc INTERFACE IMPORTED)
set_target_properties(hiprtc::hiprtc PROPERTIES INTERFACE_LINK_LIBRARIES hip::host)
if(EXISTS "${hip_LIB_INSTALL_DIR}/libhiprtc.so")
  set_property(TARGET hiprtc::hiprtc APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${hip_LIB_INSTALL_DIR}/libhiprtc.so")
endif()
