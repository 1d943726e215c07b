title: BBC micro:bit v1 (nRF51822)
kind: microcontroller
baud: 115200
settings:
  toolchain: arm-none-eabi
  flags: -mcpu=cortex-m0 -mthumb
  cpu: cortex-m0
  sources: start/cortex_m.S boards/microbit.cpp
  flash_start: 0x0
  flash_bytes: 262144
  ram_start: 0x20000000
  ram_bytes: 16384
  timer_hz: 16000000
  # The edge connector's pins that the lights, the buttons and the sensors leave free.
  gpio: P0=3 P1=2 P2=1 P8=18 P12=20 P13=23 P14=22 P15=21 P16=16
  adc: P0 P1 P2
  qemu: qemu-system-arm
  qemu_machine: microbit
  chip: nrf51
  buttons: A=17 B=26
  lights: >-
    13/4,14/7,13/5,14/8,13/6
    15/7,15/8,15/9,15/10,15/11
    14/5,13/12,14/6,15/12,14/4
    13/11,13/10,13/9,13/8,13/7
    15/6,14/10,15/4,14/9,15/5
pins:
  inputs: [P0, P1, P12, P13]
  strobe: P2
  outputs: [P8, P16, P14, P15]
flash:
  program: openocd
  package: openocd
  arguments: [-f, interface/cmsis-dap.cfg, -f, target/nrf51.cfg, -c, "program {{image}} verify reset exit"]
  advice: plug the micro:bit in by USB, or give `drive` with the folder of its MICROBIT drive
  usb: "0d28:0204"
  # A v2 has the same USB id, 9903 to 9906 here, and other pins. It is microbit2.
  ids: [9900, 9901]
