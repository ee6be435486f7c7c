#pragma once

#include <cstdint>
#include <memory>

#include "train/frame.h"

namespace limn {

// Brings frames from the GPU's memory to the window's thread, on a high-priority stream of its own.
// Each call returns with its copy done, and throws an Error if CUDA fails.
class GpuLink {
 public:
  virtual ~GpuLink() = default;

  // Registers an OpenGL texture for interop, in place of the last one.
  virtual void attach(unsigned texture) = 0;
  virtual void detach() = 0;
  virtual void write_to_texture(const Frame& frame) = 0;
  // Through pinned memory. The pixels last until the next call.
  virtual const std::uint32_t* download(const Frame& frame) = 0;
};

// Null for the CPU.
std::unique_ptr<GpuLink> link_to(const Device& device);

}  // namespace limn
