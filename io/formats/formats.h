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

/// Whether the last part of `path` stands for several names, as in "scan/slice_*.tif".
bool is_pattern(const std::filesystem::path& path);
/// `path` is a folder, or a pattern for the names in one.
std::unique_ptr<Reader> open_slices(const std::filesystem::path& path, const std::string& dataset);
struct SliceSet {
  Index count = 0;
  bool is_dicom = false;
};
/// Empty unless most of the images there are DICOM files, or single planes with numbered names.
SliceSet slices_in(const std::filesystem::path& path);
void plan_slices(WritePlan& plan);
std::unique_ptr<Writer> create_slices(const Writing& writing);
/// Refuses to let a folder be replaced that holds anything but slices as Quell names them.
void require_only_slices(const std::filesystem::path& folder);

bool is_hdf5(const Opening& file);
std::unique_ptr<Reader> open_hdf5(const Opening& file);
void plan_hdf5(WritePlan& plan);
std::unique_ptr<Writer> create_hdf5(const Writing& writing);
std::unique_ptr<Writer> create_nexus(const Writing& writing);

bool is_nifti(const Opening& file);
std::unique_ptr<Reader> open_nifti(const Opening& file);
/// The .hdr file that describes an .img file; empty where there is none.
std::filesystem::path nifti_header_for(const std::filesystem::path& samples);
void plan_nifti(WritePlan& plan);
std::unique_ptr<Writer> create_nifti(const Writing& writing);

bool is_mrc(const Opening& file);
/// From before the format had a mark.
bool is_unmarked_mrc(const Opening& file);
std::unique_ptr<Reader> open_mrc(const Opening& file);
void plan_mrc(WritePlan& plan);
std::unique_ptr<Writer> create_mrc(const Writing& writing);

bool is_dicom(const Opening& file);
/// Without the preamble.
bool is_unmarked_dicom(const Opening& file);
std::unique_ptr<Reader> open_dicom(const Opening& file);
/// `path` stands for the `files` in messages.
std::unique_ptr<Reader> open_dicom_series(const std::filesystem::path& path,
                                          const std::vector<std::filesystem::path>& files,
                                          const std::string& dataset);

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
