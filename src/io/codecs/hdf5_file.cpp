// The functions that are used here have not changed since libhdf5 1.10. They are declared here, so
// that one build of limn works with whichever version a machine has.
#include "io/codecs/hdf5_file.h"

#include <dlfcn.h>

#include <numeric>

#include "core/memory.h"
#include "io/codecs/codecs.h"

namespace limn {
namespace {

using Hid = std::int64_t;
constexpr Hid kHdf5Default = 0;  // for a list of properties, a selection or a stack of errors
constexpr std::string_view kHdf5 = "HDF5 file";

std::mutex hdf5_mutex;

void* hdf5_symbol(const char* name) {
  static void* const library = [] {
    for (const int version : {320, 310, 200, 103}) {
      for (const char* stem : {"libhdf5_serial.so.", "libhdf5.so."}) {
        if (void* found = dlopen(concat(stem, version).c_str(), RTLD_NOW | RTLD_LOCAL))
          return found;
      }
    }
    throw Error("reading HDF5 needs libhdf5 1.10 or later; install libhdf5-dev or hdf5");
  }();
  void* address = dlsym(library, name);
  if (address == nullptr) throw Error("libhdf5 lacks ", name, "; install another version");
  return address;
}

// Calls a function of the library. The arguments must have exactly the types of its parameters.
template <typename Result = int, typename... Arguments>
Result hdf5(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(hdf5_symbol(name))(arguments...);
}

Hid hdf5_constant(const char* name) { return *static_cast<const Hid*>(hdf5_symbol(name)); }

// Closes any kind of object. A negative id stands for a failure, and every function refuses it.
struct Hdf5Object {
  Hid id;

  template <typename... Arguments>
  explicit Hdf5Object(const char* opener, Arguments... arguments)
      : id(hdf5<Hid>(opener, arguments...)) {}
  Hdf5Object(const Hdf5Object&) = delete;
  Hdf5Object& operator=(const Hdf5Object&) = delete;
  ~Hdf5Object() {
    if (id >= 0) close_(id);
  }

 private:
  int (*close_)(Hid) = reinterpret_cast<int (*)(Hid)>(hdf5_symbol("H5Idec_ref"));
};

Hid open_hdf5_image(std::string_view bytes) {
  // The library makes two copies of the file.
  require_host_memory("opening it", 2 * static_cast<double>(bytes.size()), "crop the scan first");
  hdf5("H5open");
  hdf5("H5Eset_auto2", kHdf5Default, static_cast<void*>(nullptr), static_cast<void*>(nullptr));
  const Hdf5Object access("H5Pcreate", hdf5_constant("H5P_CLS_FILE_ACCESS_ID_g"));
  hdf5("H5Pset_fapl_core", access.id, std::size_t{1} << 20, false);
  hdf5("H5Pset_file_image", access.id, bytes.data(), bytes.size());
  // The name must not be that of a real file.
  const Hid file = hdf5<Hid>("H5Fopen", "/dev/null/in memory", 0U, access.id);
  if (file < 0) throw damaged(kHdf5, "it does not open, and may be truncated");
  return file;
}

}  // namespace

Hdf5File::Hdf5File(std::string_view bytes) : lock_(hdf5_mutex), file_(open_hdf5_image(bytes)) {}

Hdf5File::~Hdf5File() { hdf5("H5Idec_ref", file_); }

std::optional<Extents> Hdf5File::sides(const std::string& name) const {
  const Hdf5Object set("H5Dopen2", file_, name.c_str(), kHdf5Default);
  const Hdf5Object space("H5Dget_space", set.id);
  const int rank = hdf5("H5Sget_simple_extent_ndims", space.id);
  if (rank < 0) return {};
  Extents sides(rank);
  hdf5("H5Sget_simple_extent_dims", space.id, sides.data(), static_cast<void*>(nullptr));
  return sides;
}

bool Hdf5File::holds_bytes(const std::string& name) const {
  const Hdf5Object set("H5Dopen2", file_, name.c_str(), kHdf5Default);
  const Hdf5Object type("H5Dget_type", set.id);
  return hdf5("H5Tequal", type.id, hdf5_constant("H5T_NATIVE_UCHAR_g")) > 0;
}

std::vector<float> Hdf5File::read(const std::string& name) const {
  const Extents shape = sides(name).value_or(Extents());
  const double count = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>());
  if (!(count >= 0 && count <= kMaxVolumeValues)) throw Error(name, " is too large; crop it first");
  require_host_memory("reading " + name, sizeof(float) * count, "crop it first");
  const Hdf5Object set("H5Dopen2", file_, name.c_str(), kHdf5Default);
  // A data set that was never written, or whose files are missing, would read as zeros.
  if (hdf5<std::uint64_t>("H5Dget_storage_size", set.id) == 0)
    throw Error(name, " holds no values of its own; save the whole data set in one file");
  std::vector<float> values(static_cast<std::size_t>(count));
  if (hdf5("H5Dread", set.id, hdf5_constant("H5T_NATIVE_FLOAT_g"), kHdf5Default, kHdf5Default,
           kHdf5Default, values.data()) < 0) {
    throw Error(name, " cannot be read as numbers; if a plugin compressed it, set ",
                "HDF5_PLUGIN_PATH, or save it with gzip");
  }
  return values;
}

std::string Hdf5File::attribute(const std::string& name, const char* key) const {
  constexpr int kStringClass = 3;
  const Hdf5Object set("H5Dopen2", file_, name.c_str(), kHdf5Default);
  const Hdf5Object attribute("H5Aopen", set.id, key, kHdf5Default);
  const Hdf5Object type("H5Aget_type", attribute.id);
  const Hdf5Object space("H5Aget_space", attribute.id);
  if (hdf5("H5Tget_class", type.id) != kStringClass ||
      hdf5<std::int64_t>("H5Sget_simple_extent_npoints", space.id) != 1)
    return "";
  if (hdf5("H5Tis_variable_str", type.id) > 0) {
    char* owned = nullptr;
    hdf5("H5Aread", attribute.id, type.id, static_cast<void*>(&owned));
    std::string text = owned != nullptr ? owned : "";
    hdf5("H5free_memory", owned);
    return text;
  }
  constexpr std::size_t kMaxBytes = 1 << 16;
  const auto size = hdf5<std::size_t>("H5Tget_size", type.id);
  if (size > kMaxBytes) return "";
  std::string text(size, '\0');
  hdf5("H5Aread", attribute.id, type.id, text.data());
  return text.substr(0, text.find('\0'));
}

}  // namespace limn
