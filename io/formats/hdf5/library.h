#pragma once

#include <hdf5.h>

#include <mutex>
#include <vector>

#include "io/modules/hdf5.h"

// The HDF5 C library, with ownership and Faults.
namespace quell::io::hdf5 {

/// Held around every use, since the library may have been built without threads. It also keeps the
/// library from printing its errors.
class Lock {
 public:
  Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

/// Owns an identifier of any kind. A negative one stands for a failed call.
class Id {
 public:
  explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  operator hid_t() const { return id_; }
  bool is_valid() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// Refuses with the library's reason if `result` is negative.
hid_t check(hid_t result);
inline Id owned(hid_t result) { return Id(check(result)); }

Id open_file(const std::filesystem::path& path);
inline Id open_object(hid_t parent, const std::string& name) {
  return Id(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
}
inline bool is_dataset(const Id& object) {
  return object.is_valid() && H5Iget_type(object) == H5I_DATASET;
}
/// Equal for all names of one object.
std::pair<unsigned long, haddr_t> identity_of(hid_t object);

/// Empty for anything but real numbers of up to 64 bits.
std::optional<DType> type_of(hid_t dataset);
Id memory_type(DType type);
std::vector<Index> lengths_of(hid_t dataset);

/// Reads or writes `region` of a data set whose `axes` are given slowest first.
void read_region(hid_t dataset, std::string_view axes, DType type, const Region& region,
                 std::byte* samples);
void write_region(hid_t dataset, std::string_view axes, DType type, const Region& region,
                  const std::byte* samples);

/// Empty where there is no such attribute, or it is of the other kind.
std::vector<std::string> texts_in(hid_t object, const char* attribute);
std::string text_in(hid_t object, const char* attribute);
std::vector<double> numbers_in(hid_t object, const char* attribute);

/// These replace the attribute; an empty value removes it.
void set_text(hid_t object, const char* attribute, std::string_view text);
void set_texts(hid_t object, const char* attribute, const std::vector<std::string>& texts);
void set_numbers(hid_t object, const char* attribute, std::span<const double> numbers);

struct Link {
  std::string path;
  H5L_type_t type;
  /// Where a soft link points, or the file that an external one names.
  std::string target;
};

std::optional<Link> link_at(hid_t file, const std::string& path);
/// Parents come before their children.
std::vector<Link> all_links(hid_t file);

}  // namespace quell::io::hdf5
