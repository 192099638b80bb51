#include "io/base/metadata.h"
#include "io/base/text.h"
#include "io/formats/hdf5/module.h"

namespace quell::io::hdf5 {
namespace {

class Hdf5Reader final : public Reader {
 public:
  explicit Hdf5Reader(const Opening& opening) {
    const Lock lock;
    register_lzf();
    file_ = open_file(opening.path);
    const std::vector<Link> links = all_links(file_);
    find_dataset(file_, opening, links, about);
    dataset_ = open_dataset(file_, opening.cache_limit, about);
    image = describe_dataset(file_, about.dataset, dataset_);
    const bool is_nexus = is_signal(file_, about.dataset);
    about.format = is_nexus ? "NeXus" : "HDF5";
    about.axes = image.array_axes;

    std::vector<std::string> left_out;
    for (const Link& link : links) {
      if (!is_left_out(file_, link)) continue;
      const Id object = open_object(file_, link.path);
      if (!object.is_valid() || identity_of(object) != identity_of(dataset_)) {
        left_out.push_back(printable(link.path));
      }
    }
    set_entry(image, kHeaderKind, "HDF5");
    set_entry(image, kSourceFile, std::filesystem::absolute(opening.path).string());
    set_entry(image, kSourceDataset, about.dataset);
    set_entry(image, kSourceDescription, description_of(image));
    set_entry(image, kSourceIsNexus, is_nexus ? "yes" : "");
    set_entry(image, kLeftOut, listed(left_out));
  }

  void read(const Region& region, std::byte* samples) const override {
    const Lock lock;
    read_region(dataset_, about.axes, image.dtype, region, samples);
  }

 private:
  Id file_, dataset_;
};

}  // namespace

std::unique_ptr<Reader> open(const Opening& file) { return std::make_unique<Hdf5Reader>(file); }

QUELL_MODULE Hdf5Module quell_hdf5{open, create};

}  // namespace quell::io::hdf5
