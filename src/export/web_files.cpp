// The bundled decoder and its page, which the assembler's .incbin directive embeds in the library.
#include "export/web_page.h"

asm(".pushsection .rodata\n"
    "limn_web_decoder: .incbin \"" LIMN_WEB_FOLDER
    "/limn-image.js\"\n"
    ".byte 0\n"
    "limn_web_page: .incbin \"" LIMN_WEB_FOLDER
    "/page.html\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char limn_web_decoder[], limn_web_page[];

namespace limn {

std::string_view web_decoder() { return limn_web_decoder; }
std::string_view blank_web_page() { return limn_web_page; }

}  // namespace limn
