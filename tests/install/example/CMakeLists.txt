cmake_minimum_required(VERSION 3.25)
project(Example CXX)

find_package(Quell REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE Quell::Quell)
