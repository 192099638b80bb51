file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(quell_core STATIC ${sources})
target_link_libraries(quell_core PUBLIC fmt::fmt Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
target_compile_definitions(quell_core PUBLIC QUELL_VERSION="${PROJECT_VERSION}")

# Every sample of a job passes through some of these loops, which GCC does not vectorise at -O2.
set(hot calibration field gaps map part patch_measurer patches readings restoring spectrum stabiliser survey treatment
  variation ../image/memory_region)
list(TRANSFORM hot REPLACE ".+" "noise/\\0.cpp")
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")

# Its vectors are passed only to functions that are inlined.
set_property(SOURCE noise/patch_measurer.cpp APPEND PROPERTY COMPILE_OPTIONS -Wno-psabi)

set(networks ${PROJECT_SOURCE_DIR}/resources/networks)
set_source_files_properties(learned/weights.cpp PROPERTIES
  COMPILE_DEFINITIONS QUELL_NETWORKS="${networks}"
  OBJECT_DEPENDS "${networks}/2d.weights;${networks}/3d.weights")
