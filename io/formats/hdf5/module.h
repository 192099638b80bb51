#pragma once

#include "io/formats/hdf5/library.h"

// What the files of the HDF5 module offer one another.
namespace quell::io::hdf5 {

/// Larger data sets are images of their own, which do not travel with the one that was read.
constexpr hsize_t kLargestCompanion = hsize_t{64} << 20;

/// "/entry/data/data" gives "/entry/data/".
inline std::string parent_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// Whether copying the file's other objects passes over this one.
bool is_left_out(hid_t file, const Link& link);

/// Lists the file's images in `about`, and names there the one to read.
void find_dataset(hid_t file, const Opening& opening, const std::vector<Link>& links,
                  FileDetails& about);
/// Whether the data set is what its NeXus group is meant to show.
bool is_signal(hid_t file, const std::string& path);
/// Refuses a data set that cannot be read whole, and notes one that holds fill values.
Id open_dataset(hid_t file, Index cache_limit, FileDetails& about);

/// Axes, spacing and the rest, from the conventions of NeXus, Fiji, ilastik and Quell.
ImageInfo describe_dataset(hid_t file, const std::string& path, hid_t dataset);
/// Quell's own attributes and Fiji's.
void write_attributes(hid_t dataset, const ImageInfo& info, const std::string& recipe);
/// The axes of the NeXus group that holds the image.
void write_nexus_axes(hid_t group, const ImageInfo& info);

void register_lzf();

std::unique_ptr<Reader> open(const Opening& file);
std::unique_ptr<Writer> create(const Writing& writing, bool as_nexus);

}  // namespace quell::io::hdf5
