#pragma once

#include "io/base/reader.h"
#include "io/base/writer.h"

// What each format offers to the tables in open.cpp and write.cpp. is_*() recognises a file by its
// content. plan_*() refuses an image that the format cannot hold, and notes what will change.
namespace quell::io {

bool is_tiff(const Opening& file);
std::unique_ptr<Reader> open_tiff(const Opening& file);
void plan_tiff(WritePlan& plan);
void plan_ome_tiff(WritePlan& plan);
std::unique_ptr<Writer> create_imagej_tiff(const Writing& writing);
std::unique_ptr<Writer> create_ome_tiff(const Writing& writing);

bool is_npy(const Opening& file);
std::unique_ptr<Reader> open_npy(const Opening& file);
void plan_npy(WritePlan& plan);
std::unique_ptr<Writer> create_npy(const Writing& writing);

std::unique_ptr<Reader> open_raw(const std::filesystem::path& path, const RawLayout& layout);
/// The layout that a name such as "scan_512x512x40_uint16.raw" states, if the size agrees.
std::optional<RawLayout> raw_layout_from_name(const std::filesystem::path& path, Index size);
void plan_raw(WritePlan& plan);
std::unique_ptr<Writer> create_raw(const Writing& writing);

bool is_png(const Opening& file);
std::unique_ptr<Reader> open_png(const Opening& file);
void plan_png(WritePlan& plan);
std::unique_ptr<Writer> create_png(const Writing& writing);

bool is_jpeg(const Opening& file);
std::unique_ptr<Reader> open_jpeg(const Opening& file);
void plan_jpeg(WritePlan& plan);
std::unique_ptr<Writer> create_jpeg(const Writing& writing);

bool is_bmp(const Opening& file);
std::unique_ptr<Reader> open_bmp(const Opening& file);

bool is_webp(const Opening& file);
std::unique_ptr<Reader> open_webp(const Opening& file);

}  // namespace quell::io
