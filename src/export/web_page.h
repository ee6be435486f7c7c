// Writes a packed fit as a web page that draws it. The page's sources are in web/ and shaders/.
#pragma once

#include "limn/model_kind.h"

namespace limn {

// The JavaScript module that decodes .lmz files and defines <limn-image>.
std::string_view web_decoder();
// The page without its picture.
std::string_view blank_web_page();

// Returns why a browser cannot draw a fit with these settings, and the cure; empty if it can.
std::string web_page_refusal(const ModelSettings& settings);
// Throws UsageError for such a fit, or for one that is too large for a browser.
void require_web_page_can_show(const ModelSettings& settings, const Domain& picture);

// Returns one self-contained page that shows the bytes of an .lmz file. `title` may be any text.
std::string web_page(std::string_view packed, std::string_view title);

}  // namespace limn
