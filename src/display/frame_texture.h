#pragma once

#include "display/gpu_link.h"
#include "ui/state.h"

namespace limn {

// The OpenGL texture that holds the latest frame. GPU frames reach it by CUDA-OpenGL interop, or
// through the host where that fails. It needs a current OpenGL context for all its life.
class FrameTexture {
 public:
  FrameTexture(const Device& device, bool wants_interop, glm::ivec2 window);
  FrameTexture(const FrameTexture&) = delete;
  FrameTexture& operator=(const FrameTexture&) = delete;
  ~FrameTexture();

  // The texture grows to `window` and never shrinks, so zooming allocates nothing.
  ShownFrame show(const Frame& frame, glm::ivec2 window);

  [[nodiscard]] bool uses_interop() const { return why_no_interop_.empty(); }
  [[nodiscard]] std::string interop_state() const;

 private:
  void grow(glm::ivec2 size);
  template <typename Work>
  void try_interop(Work work);

  std::unique_ptr<GpuLink> link_;
  std::string why_no_interop_;
  unsigned texture_ = 0;
  glm::ivec2 size_{0};
};

}  // namespace limn
