title: iCEBreaker (iCE40 UP5K)
kind: fpga
baud: 1000000
settings:
  device: up5k
  package: sg48
  clock_hz: 12000000
  pll: pad
pins:
  clock: 35
  rx: 6
  tx: 9
  reset: not 10
  leds: [26, 27, 25, 23, 21]
  # On the part that can be snapped off: a 0, a 1, and the end of the word
  buttons: [20, 19, 18]
  # Chip select, clock, data to the flash and data from it
  flash: [not 16, 15, 14, 17]
  # PMOD 1A
  inputs: [4, 2, 47]
  strobe: 45
  outputs: [3, 48, 46, 44]
flash:
  program: iceprog
  package: fpga-icestorm
  arguments: ["{image}"]
  advice: plug the iCEBreaker in by USB, and see that you may use the USB device 0403:6010
  usb: "0403:6010"
