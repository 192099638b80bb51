find_package(JPEG REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core)
find_package(PNG REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)

add_library(quell_codecs STATIC bmp.cpp jpeg.cpp png.cpp webp.cpp)
target_link_libraries(quell_codecs PRIVATE quell_io_base opencv_core JPEG::JPEG PNG::PNG ${WEBP_LIBRARY})
target_link_libraries(quell_opencv PRIVATE quell_codecs)
target_link_options(quell_opencv PRIVATE LINKER:--as-needed)
