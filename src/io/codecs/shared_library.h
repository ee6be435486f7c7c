// Loads a codec's library on first use. Linking it would slow every start of limn, and would keep
// limn from running where the library is missing.
#pragma once

#include <dlfcn.h>

#include "limn/error.h"

namespace limn {

class SharedLibrary {
 public:
  // Throws Error with the cure if the library is missing. It stays loaded until the process ends.
  SharedLibrary(const std::string& file, std::string_view format, std::string_view package,
                std::string_view alternative = ", or convert the file to PNG")
      : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
      throw Error("reading ", format, " needs ", file, ", which does not load; install ", package,
                  alternative);
    }
  }

  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Error("its library lacks ", name, "; install a newer one");
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

// The function `name` of a library, with the type that its header declares.
#define LIMN_FROM(library, name) (library).find<decltype(name)>(#name)

}  // namespace limn
