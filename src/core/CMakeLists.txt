limn_module(core SOURCES array.cpp error.cpp image.cpp memory.cpp settings.cpp shape.cpp text.cpp)
