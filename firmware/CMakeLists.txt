# Boards define the same names, so each must be compiled alone.
set(CMAKE_UNITY_BUILD OFF)

# The portable core on the host platform. A program that links it supplies core/net.hpp.
# Images are built by `satlin build`, from the copies of these files that the library carries.
file(GLOB core CONFIGURE_DEPENDS core/*.cpp)
list(FILTER core EXCLUDE REGEX optional.cpp)
add_library(satlin_firmware_host STATIC ${core} boards/host.cpp)
target_include_directories(satlin_firmware_host PUBLIC .)

# The chips' layers cannot run here. They are compiled so that warnings and clang-tidy reach them.
file(GLOB layers CONFIGURE_DEPENDS boards/*.cpp)
list(FILTER layers EXCLUDE REGEX host.cpp)
add_library(satlin_firmware_chips OBJECT ${layers} core/optional.cpp)
target_include_directories(satlin_firmware_chips PRIVATE .)
target_compile_definitions(satlin_firmware_chips PRIVATE SATLIN_BAUD=115200)
