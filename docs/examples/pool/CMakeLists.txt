cmake_minimum_required(VERSION 3.18)
project(pool C)
find_package(hip REQUIRED)

add_executable(allocate allocate.c)
target_link_libraries(allocate hip::host)

enable_testing()
add_test(NAME small COMMAND allocate 64)
add_test(NAME empty COMMAND allocate 0)
