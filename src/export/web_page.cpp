#include "export/web_page.h"

#include "config/inverse_defaults.h"
#include "limn/unpacking.h"

namespace limn {
namespace {

// web/container.js has the same limit on pixels, and on parameters.
constexpr double kMaxInBrowser = 1 << 26;

std::string to_base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view three = bytes.substr(first, 3);
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < three.size(); ++i)
      word |= std::uint32_t{static_cast<unsigned char>(three[i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= three.size() ? kDigits[word >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

std::string web_page_refusal(const ModelSettings& settings) {
  const ModelKind& kind = model_kind_of(settings.model);
  const std::string obstacle = kind.browser_obstacle != nullptr
                                   ? kind.browser_obstacle(settings)
                                   : concat("the model ", kind.settings.otype);
  if (obstacle.empty()) return {};
  return concat("a browser cannot draw ", obstacle, "; fit another, or use `limn render`");
}

void require_web_page_can_show(const ModelSettings& settings, const Domain& picture) {
  if (const std::string reason = web_page_refusal(settings); !reason.empty())
    throw UsageError(reason);
  if (picture.is_volume() || picture.channels > kMaxChannels)
    throw UsageError("a browser cannot draw ", to_string(picture), "; use `limn render`");
  if (static_cast<double>(picture.shape().pixels()) > kMaxInBrowser ||
      footprint_of(settings, picture).parameters > kMaxInBrowser) {
    throw UsageError("a web page holds at most ", with_commas(kMaxInBrowser),
                     " pixels, and as many parameters; use a smaller picture or model");
  }
}

// The title is in base64 too, so that no text of the user's can be taken for markup.
std::string web_page(std::string_view packed, std::string_view title) {
  const Packed file = decode_packed(packed);
  require_web_page_can_show(model_settings_of(config_of(file)), file.picture.domain());
  return concat(blank_web_page(), R"(<script id="name" type="text/plain">)", to_base64(title),
                "</script>\n", R"(<script id="file" type="text/plain">)", to_base64(packed),
                "</script>\n</html>\n");
}

}  // namespace limn
