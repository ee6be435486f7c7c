#include "display/frame_texture.h"

#include <glad/gl.h>

#include <glm/common.hpp>

namespace limn {

FrameTexture::FrameTexture(const Device& device, bool wants_interop, glm::ivec2 window)
    : link_(link_to(device)) {
  if (!wants_interop) why_no_interop_ = "--no-interop";
  if (!link_) why_no_interop_ = "training on the CPU";
  glGenTextures(1, &texture_);
  glBindTexture(GL_TEXTURE_2D, texture_);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  grow(window);  // shows at once whether interop works
}

FrameTexture::~FrameTexture() {
  link_ = nullptr;
  glDeleteTextures(1, &texture_);
}

template <typename Work>
void FrameTexture::try_interop(Work work) {
  try {
    if (uses_interop()) work();
  } catch (const Error& failure) {
    why_no_interop_ = failure.what();
    link_->detach();
  }
}

void FrameTexture::grow(glm::ivec2 size) {
  size = glm::max(size, size_);
  if (size == size_) return;
  size_ = size;
  try_interop([&] { link_->detach(); });
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size.x, size.y, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  try_interop([&] { link_->attach(texture_); });
}

ShownFrame FrameTexture::show(const Frame& frame, glm::ivec2 window) {
  const glm::ivec2 size(frame.view.viewport.width, frame.view.frame_height());
  glBindTexture(GL_TEXTURE_2D, texture_);
  grow(glm::max(size, window));
  try_interop([&] { link_->write_to_texture(frame); });
  if (!uses_interop()) {
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.x, size.y, GL_RGBA, GL_UNSIGNED_BYTE,
                    link_ ? link_->download(frame) : frame.pixels.data());
  }
  return {texture_, glm::vec2(size) / glm::vec2(size_), frame.view, frame.commands};
}

std::string FrameTexture::interop_state() const {
  return uses_interop() ? "interop on" : "interop off: " + why_no_interop_;
}

}  // namespace limn
