title: iCEstick (iCE40 HX1K)
kind: fpga
baud: 1000000
settings:
  device: hx1k
  package: tq144
  clock_hz: 12000000
  pll: core
pins:
  clock: 21
  rx: 9
  tx: 8
  leds: [95, 99, 98, 97, 96]
  buttons: []
  # The PMOD
  inputs: [78, 79, 80]
  strobe: 81
  outputs: [87, 88, 90, 91]
flash:
  program: iceprog
  package: fpga-icestorm
  arguments: ["{image}"]
  advice: plug the iCEstick in by USB, and see that you may use the USB device 0403:6010
  usb: "0403:6010"
