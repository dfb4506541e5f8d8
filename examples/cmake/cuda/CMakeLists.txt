# Nothing here names Warplow: configure with -DCMAKE_CUDA_COMPILER=clang++ -DCMAKE_CUDA_COMPILER_LAUNCHER=warplow-launcher.
cmake_minimum_required(VERSION 3.21)
project(softplus LANGUAGES CUDA)

add_executable(softplus ../softplus.cu)
