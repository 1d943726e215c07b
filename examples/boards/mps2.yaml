# A board that satlin does not carry: satlin run busy_beaver_4.bb --on boards/mps2.yaml
title: Arm MPS2 with AN385 (Cortex-M3)
kind: microcontroller
baud: 115200
settings:
  toolchain: arm-none-eabi
  flags: -mcpu=cortex-m3 -mthumb
  sources: start/cortex_m.S mps2.cpp
  flash_start: 0x0
  flash_bytes: 4194304
  ram_start: 0x20000000
  ram_bytes: 4194304
  timer_hz: 25000000
  gpio: IO0=0 IO1=1 IO2=2 IO3=3 IO4=4
  qemu: qemu-system-arm
  qemu_machine: mps2-an385
pins:
  inputs: [IO0, IO1]
  strobe: IO2
  outputs: [IO3, IO4]
