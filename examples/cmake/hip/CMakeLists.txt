# Nothing here names Warplow: configure with -DCMAKE_HIP_COMPILER_LAUNCHER=warplow-launcher.
cmake_minimum_required(VERSION 3.21)
project(softplus LANGUAGES HIP)

add_executable(softplus ../softplus.cu)
set_source_files_properties(../softplus.cu PROPERTIES LANGUAGE HIP)
