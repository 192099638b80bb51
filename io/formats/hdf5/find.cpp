#include <map>
#include <set>

#include "io/base/text.h"
#include "io/formats/hdf5/module.h"

namespace quell::io::hdf5 {
namespace {

namespace fs = std::filesystem;

/// Follows NeXus's chain of "default" attributes to a signal; empty where it ends without one.
std::string default_signal(hid_t file) {
  std::string path = "/";
  for (int depth = 0; depth < 16; ++depth) {
    const Id group = open_object(file, path);
    if (!group.is_valid() || is_dataset(group)) return path.substr(0, path.size() - 1);
    if (const std::string signal = text_in(group, "signal"); !signal.empty()) return path + signal;
    const std::string next = text_in(group, "default");
    if (next.empty()) break;
    if (next.starts_with('/')) path.clear();
    path += next + '/';
  }
  return "";
}

/// "512 × 512 × 40, uint16"; empty for what cannot be an image.
std::string describe_candidate(const Id& object) {
  if (!is_dataset(object)) return "";
  const std::vector<Index> lengths = lengths_of(object);
  const auto type = type_of(object);
  if (!type || lengths.size() < 2 || lengths.size() > 5) return "";
  return fmt::format("{}, {}", fmt::join(lengths.rbegin(), lengths.rend(), " × "), name_of(*type));
}

/// The other file that `path` leads to, through soft links and at any level; empty for none.
std::string file_behind(hid_t file, std::string path) {
  for (int hops = 0; hops < 64 && path.size() > 1; ++hops) {
    const auto link = link_at(file, path);
    if (!link) {
      path.resize(path.rfind('/'));
    } else if (link->type == H5L_TYPE_SOFT) {
      path = (link->target.starts_with('/') ? "" : parent_of(path)) + link->target;
    } else {
      return link->target;
    }
  }
  return "";
}

void require_filters(hid_t properties, const std::string& name) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 64> title{};
    const H5Z_filter_t filter = H5Pget_filter2(properties, i, nullptr, nullptr, nullptr,
                                               title.size(), title.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    refuse(
        "{} needs the HDF5 filter {}{}, which is not installed; HDF5_PLUGIN_PATH names its folder",
        name, filter, title[0] != 0 ? fmt::format(" ({})", printable(title.data())) : "");
  }
}

template <class Getter>
std::string source_name(Getter getter, hid_t properties, std::size_t mapping) {
  std::string name(check(getter(properties, mapping, nullptr, 0)), '\0');
  check(getter(properties, mapping, name.data(), name.size() + 1));
  return name;
}

/// Where the library looks for a source: as it is named, then beside the file that names it.
Id open_source(const fs::path& named_in, const std::string& name) {
  if (name == ".") return open_file(named_in);
  const fs::path source = name, folder = named_in.parent_path();
  for (const fs::path& path : {folder / source, folder / source.filename(), source}) {
    std::error_code ignored;
    if (fs::exists(path, ignored)) return naming("read", path, [&] { return open_file(path); });
  }
  return Id();
}

/// The library reads a missing source as fill values, without a word.
void require_sources(hid_t dataset, hid_t properties, const std::string& name, int depth,
                     std::vector<std::string>& notes) {
  if (H5Pget_layout(properties) != H5D_VIRTUAL) return;
  if (depth > 8) refuse("the virtual data set {} leads back to itself", name);
  std::string own(check(H5Fget_name(dataset, nullptr, 0)), '\0');
  check(H5Fget_name(dataset, own.data(), own.size() + 1));
  std::size_t mappings = 0;
  check(H5Pget_virtual_count(properties, &mappings));
  hssize_t unmapped = H5Sget_simple_extent_npoints(owned(H5Dget_space(dataset)));
  std::set<std::pair<std::string, std::string>> checked;
  for (std::size_t i = 0; i < mappings; ++i) {
    const std::string file_name = source_name(H5Pget_virtual_filename, properties, i);
    const std::string dataset_name = source_name(H5Pget_virtual_dsetname, properties, i);
    // A mapping without end reaches only as far as its sources do.
    const hssize_t mapped = H5Sget_select_npoints(owned(H5Pget_virtual_vspace(properties, i)));
    unmapped = mapped < 0 ? 0 : unmapped - mapped;
    if ((file_name + dataset_name).find("%b") != std::string::npos) continue;
    if (!checked.emplace(file_name, dataset_name).second) continue;
    const Id file = open_source(own, file_name);
    const Id source = file.is_valid() ? open_object(file, dataset_name) : Id();
    if (!is_dataset(source)) {
      refuse("the virtual data set {} takes its values from {} in '{}', which is missing", name,
             printable(dataset_name), printable(file_name));
    }
    const Id source_properties = owned(H5Dget_create_plist(source));
    require_filters(source_properties, name);
    require_sources(source, source_properties, name, depth + 1, notes);
  }
  if (unmapped > 0) {
    notes.push_back(
        fmt::format("{} samples of {} have no source, and hold its fill value.", unmapped, name));
  }
}

}  // namespace

bool is_signal(hid_t file, const std::string& path) {
  const std::string parent = parent_of(path);
  const Id group = open_object(file, parent), dataset = open_object(file, path);
  if (!group.is_valid()) return false;
  if (text_in(group, "signal") == path.substr(parent.size())) return true;
  // Before 2014, the data set said so itself.
  return dataset.is_valid() && text_in(group, "NX_class") == "NXdata" &&
         (text_in(dataset, "signal") == "1" || numbers_in(dataset, "signal") == std::vector{1.0});
}

bool is_left_out(hid_t file, const Link& link) {
  if (link.type != H5L_TYPE_HARD) return link.type != H5L_TYPE_SOFT;
  const Id object = open_object(file, link.path);
  return is_dataset(object) && (H5Dget_storage_size(object) > kLargestCompanion ||
                                H5Pget_layout(owned(H5Dget_create_plist(object))) == H5D_VIRTUAL);
}

void find_dataset(hid_t file, const Opening& opening, const std::vector<Link>& links,
                  FileDetails& about) {
  std::map<std::pair<unsigned long, haddr_t>, std::size_t> known;
  std::set<std::size_t> signals;
  for (const Link& link : links) {
    const Id object = open_object(file, link.path);
    std::string description = describe_candidate(object);
    const bool is_missing = !object.is_valid() && link.type == H5L_TYPE_EXTERNAL;
    if (is_missing) description = fmt::format("in the missing '{}'", printable(link.target));
    if (description.empty()) continue;
    std::size_t place = about.choices.size();
    if (!is_missing) place = known.try_emplace(identity_of(object), place).first->second;
    if (place == about.choices.size()) about.choices.push_back({link.path, description});
    // Of an object's names, the one in a NeXus group has the axes beside it.
    if (is_signal(file, link.path) && signals.insert(place).second)
      about.choices[place].name = link.path;
  }

  std::string wanted = opening.dataset;
  if (!wanted.empty() && !wanted.starts_with('/')) wanted.insert(0, "/");
  const std::string path = wanted.empty() ? default_signal(file) : wanted;
  if (!path.empty()) {
    const Id object = open_object(file, path);
    const bool is_usable =
        wanted.empty() ? !describe_candidate(object).empty() : is_dataset(object);
    if (is_usable || (!object.is_valid() && !file_behind(file, path).empty())) {
      about.dataset = path;
      return;
    }
  }
  if (about.choices.empty()) refuse("it holds no data set of numbers with 2 to 5 axes");
  std::optional<std::size_t> preferred;
  const auto exchange = std::ranges::find(about.choices, "/exchange/data", &Choice::name);
  if (signals.size() == 1) {
    preferred = *signals.begin();
  } else if (exchange != about.choices.end()) {
    preferred = exchange - about.choices.begin();
  }
  about.dataset =
      about.choices[choose(opening.path, "data sets", about.choices, wanted, preferred)].name;
}

Id open_dataset(hid_t file, Index cache_limit, FileDetails& about) {
  const std::string name = printable(about.dataset);
  Id dataset = open_object(file, about.dataset);
  if (!dataset.is_valid()) {
    refuse("{} lies in the file '{}', which is missing or lacks it", name,
           printable(file_behind(file, about.dataset)));
  }
  const auto type = type_of(dataset);
  if (!type) refuse("{} does not hold real numbers of up to 64 bits", name);
  const std::vector<Index> lengths = lengths_of(dataset);
  const std::string axes = default_axes(lengths.size());
  checked_bytes(shape_from(axes, lengths), *type);
  const Id properties = owned(H5Dget_create_plist(dataset));
  require_filters(properties, name);
  require_sources(dataset, properties, name, 0, about.notes);
  const H5D_layout_t layout = H5Pget_layout(properties);
  about.compressed = layout == H5D_CHUNKED || layout == H5D_VIRTUAL;
  if (layout == H5D_CONTIGUOUS && H5Dget_storage_size(dataset) == 0) {
    about.notes.push_back(
        fmt::format("{} was never written, and holds only its fill value.", name));
  }
  if (layout != H5D_CHUNKED) return dataset;

  std::array<hsize_t, 5> chunk{};
  check(H5Pget_chunk(properties, chunk.size(), chunk.data()));
  Index chunks = 1, chunk_bytes = size_of(*type), under_a_plane = 1;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const Index count = divide_up(lengths[i], std::max<Index>(static_cast<Index>(chunk[i]), 1));
    chunks *= count;
    chunk_bytes *= static_cast<Index>(chunk[i]);
    if (i > 0) under_a_plane *= count;
  }
  hsize_t written = 0;
  if (H5Dget_num_chunks(dataset, owned(H5Dget_space(dataset)), &written) >= 0 &&
      static_cast<Index>(written) < chunks) {
    about.notes.push_back(
        fmt::format("{} of the {} chunks of {} were never written, and hold its fill value.",
                    chunks - static_cast<Index>(written), chunks, name));
  }
  // With room for all the chunks under a plane, reading plane by plane decodes each once.
  about.cache_wanted = std::min(under_a_plane, kLargestCache / chunk_bytes) * chunk_bytes;
  const Index cached = std::clamp<Index>(cache_limit / chunk_bytes, 1, under_a_plane);
  const Id access = owned(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access, std::min<Index>(64 * cached, 1 << 22) + 9, cached * chunk_bytes,
                           0));
  dataset = Id();
  return owned(H5Dopen2(file, about.dataset.c_str(), access));
}

}  // namespace quell::io::hdf5
