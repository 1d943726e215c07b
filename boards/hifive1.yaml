title: HiFive1 rev B (FE310-G002)
kind: microcontroller
baud: 115200
settings:
  toolchain: riscv64-unknown-elf
  flags: -march=rv32imac -mabi=ilp32
  cpu: rv32
  sources: start/riscv.S boards/hifive1.cpp
  # The boot loader has the first 64 KiB of the 4 MiB.
  flash_start: 0x20010000
  flash_bytes: 4128768
  ram_start: 0x80000000
  ram_bytes: 16384
  # The core has no data cache, and the flash is on a serial link.
  constants: ram
  timer_hz: 32768
  # The header's pins that the UART, the light and the radio leave free.
  gpio: D2=18 D4=20 D7=23 D8=0 D9=1 D10=2 D17=11 D18=12 D19=13
  pwm: D17 D18 D19
  qemu: qemu-system-riscv32
  qemu_machine: sifive_e,revb=true
  chip: fe310
  lights: green=/19,blue=/21,red=/22
pins:
  inputs: [D8, D9, D10, D7]
  strobe: D2
  outputs: [D17, D18, D19, D4]
flash:
  program: openocd
  package: openocd
  arguments: [-f, board/sifive-hifive1-revb.cfg, -c, "program {{image}} verify reset exit"]
  advice: plug the HiFive1 in by USB, or give `drive` with the folder of its HiFive drive
  # The drive is that of the board's J-Link.
  drive_file: Segger.html
