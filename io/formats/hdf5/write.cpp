#include <fstream>
#include <map>

#include "io/base/metadata.h"
#include "io/formats/hdf5/module.h"

namespace quell::io::hdf5 {
namespace {

/// Those that refer to objects are left out, since they would point into the old file.
void copy_attributes(hid_t from, hid_t to) {
  for (hsize_t i = 0;; ++i) {
    const Id attribute(
        H5Aopen_by_idx(from, ".", H5_INDEX_NAME, H5_ITER_INC, i, H5P_DEFAULT, H5P_DEFAULT));
    if (!attribute.is_valid()) return;
    const Id type = owned(H5Tcopy(owned(H5Aget_type(attribute))));
    const Id space = owned(H5Aget_space(attribute));
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0) continue;
    std::string name(check(H5Aget_name(attribute, 0, nullptr)), '\0');
    check(H5Aget_name(attribute, name.size() + 1, name.data()));
    std::vector<std::byte> values(H5Sget_simple_extent_npoints(space) * H5Tget_size(type) + 1);
    check(H5Aread(attribute, type, values.data()));
    const Id copy = owned(H5Acreate2(to, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(copy, type, values.data()));
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values.data());
  }
}

class Hdf5Writer final : public Writer {
 public:
  Hdf5Writer(const Writing& writing, bool as_nexus)
      : info_(writing.info), axes_(array_axes_of(info_)) {
    const Lock lock;
    const Id access = owned(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_file_locking(access, false, true));
    // Attributes over 64 kB need the format of version 1.8.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
    file_ = owned(H5Fcreate(writing.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    // ext4 flushes a truncated file when it is next closed, so let that be while it is empty.
    std::ifstream(writing.path).close();
    const std::string old_path(entry(info_, kSourceDataset));
    if (const auto source = entry(info_, kSourceFile); !source.empty()) {
      copy_around(naming("read", source, [&] { return open_file(source); }), old_path);
    } else if (as_nexus) {
      create_nexus();
    } else {
      create_dataset(old_path.empty() ? "/data" : old_path);
    }
  }

  void write(const Region& region, const std::byte* samples) override {
    const Lock lock;
    write_region(dataset_, axes_, info_.dtype, region, samples);
  }

  void finish(const std::string& recipe) override {
    const Lock lock;
    write_attributes(dataset_, info_, recipe);
    check(H5Dclose(dataset_.release()));
    check(H5Fclose(file_.release()));
  }

 private:
  void create_dataset(const std::string& path) {
    std::vector<hsize_t> lengths;
    for (const char axis : axes_) lengths.push_back(length_along(axis, info_.sizes));
    const Id space =
        owned(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
    const Id linking = owned(H5Pcreate(H5P_LINK_CREATE)),
             layout = owned(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_create_intermediate_group(linking, 1));
    check(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
    check(H5Pset_obj_track_times(layout, false));
    dataset_ = owned(H5Dcreate2(file_, path.c_str(), memory_type(info_.dtype), space, linking,
                                layout, H5P_DEFAULT));
  }

  void create_nexus() {
    create_dataset("/entry/data/data");
    const Id top = open_object(file_, "/entry"), data = open_object(file_, "/entry/data");
    set_text(file_, "default", "entry");
    set_text(file_, "creator", "Quell " QUELL_VERSION);
    set_text(top, "NX_class", "NXentry");
    set_text(top, "default", "data");
    set_text(data, "NX_class", "NXdata");
    set_text(data, "signal", "data");
    write_nexus_axes(data, info_);
  }

  /// Makes the file that was read again, with a new data set in the old one's place. No link to
  /// another file is made, so nothing can be written through one.
  void copy_around(const Id& source, const std::string& path) {
    create_dataset(path);
    const Id old = owned(H5Oopen(source, path.c_str(), H5P_DEFAULT));
    copy_attributes(old, dataset_);
    // netCDF's marks for missing values must have the data's own type.
    if (type_of(old) != info_.dtype) set_text(dataset_, "_FillValue", "");
    copy_attributes(source, file_);
    std::map<std::pair<unsigned long, haddr_t>, std::string> copied{{identity_of(old), path}};
    for (const Link& link : all_links(source)) {
      const char* name = link.path.c_str();
      const Id object = open_object(source, link.path);
      if (H5Lexists(file_, name, H5P_DEFAULT) > 0) {
        if (link.path != path && object.is_valid())
          copy_attributes(object, open_object(file_, name));
        continue;
      }
      const auto twin = object.is_valid() ? copied.find(identity_of(object)) : copied.end();
      if (twin != copied.end() && (link.type != H5L_TYPE_SOFT || twin->second == path)) {
        check(H5Lcreate_hard(file_, twin->second.c_str(), file_, name, H5P_DEFAULT, H5P_DEFAULT));
      } else if (link.type == H5L_TYPE_SOFT) {
        check(H5Lcreate_soft(link.target.c_str(), file_, name, H5P_DEFAULT, H5P_DEFAULT));
      } else if (object.is_valid() && !is_left_out(source, link)) {
        copy_object(source, object, name);
        copied.emplace(identity_of(object), link.path);
      }
    }
  }

  void copy_object(hid_t source, hid_t object, const char* name) {
    if (H5Iget_type(object) == H5I_GROUP) {
      copy_attributes(object,
                      owned(H5Gcreate2(file_, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
      return;
    }
    const Id options = owned(H5Pcreate(H5P_OBJECT_COPY));
    check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG));
    check(H5Ocopy(source, name, file_, name, options, H5P_DEFAULT));
    copy_attributes(object, open_object(file_, name));
  }

  ImageInfo info_;
  std::string axes_;
  Id file_, dataset_;
};

}  // namespace

std::unique_ptr<Writer> create(const Writing& writing, bool as_nexus) {
  return std::make_unique<Hdf5Writer>(writing, as_nexus);
}

}  // namespace quell::io::hdf5
