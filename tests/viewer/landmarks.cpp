// Prints where the controls of a 1280x800 window lie, for test_viewer.py: left, top, right, bottom
// and the label.
#define DOCTEST_CONFIG_IMPLEMENT  // for the support library
#include <iostream>

#include "ui/windowless.h"

int main() {
  limn::test::Windowless viewer;
  viewer.click("Export");
  for (const auto& [label, box] : viewer.state().landmarks) {
    std::cout << box.min.x << ' ' << box.min.y << ' ' << box.max.x << ' ' << box.max.y << ' '
              << label << '\n';
  }
}
