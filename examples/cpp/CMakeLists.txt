cmake_minimum_required(VERSION 3.25)
project(learn_function CXX)

if(LIMN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(limn GIT_REPOSITORY ${LIMN_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(limn)
else()
  find_package(limn REQUIRED)
endif()

add_executable(learn_function learn_function.cpp)
target_link_libraries(learn_function PRIVATE limn::limn)
