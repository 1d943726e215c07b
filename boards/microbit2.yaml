title: BBC micro:bit v2 (nRF52833)
kind: microcontroller
baud: 115200
settings:
  toolchain: arm-none-eabi
  flags: -mcpu=cortex-m4 -mthumb
  cpu: cortex-m4
  sources: start/cortex_m.S boards/microbit2.cpp
  flash_start: 0x0
  flash_bytes: 524288
  ram_start: 0x20000000
  ram_bytes: 131072
  timer_hz: 16000000
  # The edge connector's pins that the lights, the buttons and the sensors leave free.
  # P16 is on the chip's second port.
  gpio: P0=2 P1=3 P2=4 P8=10 P9=9 P12=12 P13=17 P14=1 P15=13 P16=5:34
  adc: P0 P1 P2
  # The layer has four channels.
  pwm: P8 P16 P14 P15
  chip: nrf52833
  buttons: A=14 B=23
  lights: >-
    21/28,21/11,21/31,21/37,21/30
    22/28,22/11,22/31,22/37,22/30
    15/28,15/11,15/31,15/37,15/30
    24/28,24/11,24/31,24/37,24/30
    19/28,19/11,19/31,19/37,19/30
pins:
  inputs: [P0, P1, P12, P13]
  strobe: P2
  outputs: [P8, P16, P14, P15]
flash:
  program: openocd
  package: openocd
  arguments: [-f, interface/cmsis-dap.cfg, -f, target/nrf52.cfg, -c, "program {{image}} verify reset exit"]
  advice: plug the micro:bit in by USB, or give `drive` with the folder of its MICROBIT drive
  usb: "0d28:0204"
  ids: [9903, 9904, 9905, 9906]
