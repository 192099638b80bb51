find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(Qt6 6.2 REQUIRED COMPONENTS DBus Widgets)

# quell_folders(TARGET GROUP folders...) compiles the folders' sources as one unit, so that the heavy
# headers which they share are read once.
function(quell_folders target group)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Each folder includes only those that stand before it here. The first three know nothing of Qt.
add_library(quell_document STATIC)
foreach(folder display jobs document)
  quell_folders(quell_document ${folder} ${folder})
endforeach()
# The loops over pixels are not vectorised at -O2.
target_compile_options(quell_document PRIVATE -O3 -fno-trapping-math)
target_link_libraries(quell_document PUBLIC quell_io
                      PRIVATE nlohmann_json::nlohmann_json opencv_core opencv_imgproc)

add_library(quell_widgets STATIC)
quell_folders(quell_widgets view common view)
quell_folders(quell_widgets panels panels plots)
quell_folders(quell_widgets window queue window)
target_link_libraries(quell_widgets PUBLIC quell_document Qt6::Widgets PRIVATE Qt6::DBus)

# The manual is part of the program, so that Help works wherever that is copied to.
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*.png)
qt_add_resources(quell_widgets manual BASE ${PROJECT_SOURCE_DIR} PREFIX /
                 FILES ${manual} ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
                       ${PROJECT_SOURCE_DIR}/LICENSE)
