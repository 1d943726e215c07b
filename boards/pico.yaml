title: Raspberry Pi Pico (RP2040)
kind: microcontroller
baud: 115200
settings:
  toolchain: arm-none-eabi
  flags: -mcpu=cortex-m0plus -mthumb
  cpu: cortex-m0
  sources: start/rp2040.S start/cortex_m.S boards/pico.cpp boards/pico_usb.cpp
  flash_start: 0x10000000
  flash_bytes: 2097152
  ram_start: 0x20000000
  ram_bytes: 270336
  uf2_family: 0xe48bff56
  # The flash is on a serial link, and its cache of 16 KiB is left for the code.
  constants: ram
  timer_hz: 1000000
  # The pins that the UART, the lights and the buttons leave free.
  gpio: GP12=12 GP13=13 GP16=16 GP17=17 GP18=18 GP19=19 GP20=20 GP21=21 GP22=22 GP26=26 GP27=27 GP28=28
  adc: GP26 GP27 GP28
  pwm: GP12 GP13 GP16 GP17 GP18 GP19 GP20 GP21 GP22
  chip: rp2040
  # Of these, the board itself has only the last light.
  buttons: GP14=14 GP15=15
  lights: >-
    2/7,2/8,2/9,2/10,2/11
    3/7,3/8,3/9,3/10,3/11
    4/7,4/8,4/9,4/10,4/11
    5/7,5/8,5/9,5/10,5/11
    6/7,6/8,6/9,6/10,6/11
    LED=25/
pins:
  inputs: [GP26, GP27, GP28, GP22]
  strobe: GP21
  outputs: [GP16, GP17, GP18, GP19]
flash:
  drive_file: INFO_UF2.TXT
  drive_line: "Board-ID: RPI-RP2"
  advice: hold BOOTSEL while you plug the Pico in and mount its RPI-RP2 drive, or give `drive` with that folder
  usb: "2e8a:000a"
