// Runs a UF2 file on rp2040js, a model of the RP2040 that shares nothing with satlin's own.
// Usage: node pico_on_rp2040js.js PACKAGE_FOLDER IMAGE.uf2
// Each line on descriptor 3 is a JSON array, of a command below and its arguments, and is answered
// with a line of JSON.
'use strict';
const fs = require('fs');
const { Simulator, USBCDC, GPIOPinState, ConsoleLogger, LogLevel } = require(process.argv[2]);

const { rp2040: chip, clock } = new Simulator();
chip.logger = new ConsoleLogger(LogLevel.Error, true);

const flashStart = 0x10000000;
const uf2 = fs.readFileSync(process.argv[3]);
for (let at = 0; at < uf2.length; at += 512) {
  const word = (index) => uf2.readUInt32LE(at + 4 * index);
  const expected = [0x0a324655, 0x9e5d5157, 0x2000, word(3), 256, at / 512, uf2.length / 512, 0xe48bff56];
  if (expected.some((value, index) => word(index) !== value) || word(127) !== 0x0ab16f30) {
    throw new Error(`block ${at / 512} is not for an RP2040`);
  }
  chip.flash.set(uf2.subarray(at + 32, at + 32 + 256), word(3) - flashStart);
}

// The package has no ROM, which would copy the boot block to the top of RAM and enter it there.
const bootBlock = 0x20041f00;
chip.sram.set(chip.flash.subarray(0, 256), bootBlock - 0x20000000);
chip.core.PC = bootBlock;

const heard = [];
const usb = new USBCDC(chip.usbCtrl);
const ports = { usb: (byte) => usb.sendSerialByte(byte), uart: (byte) => chip.uart[0].feedByte(byte) };
let listening = 'uart';
let isConnected = false;
usb.onDeviceConnected = () => { isConnected = true; };
const sent = [];
usb.onSerialData = (bytes) => {
  sent.push(`DATA${(chip.usbDPRAMView.getUint32(0x90, true) >> 13) & 1} ${bytes.length}`);
  if (listening === 'usb') heard.push(...bytes);
};
chip.uart[0].onByte = (byte) => listening === 'uart' && heard.push(byte);
// Its pins have no pull-ups of their own.
for (const button of [14, 15]) chip.gpio[button].setInputValue(true);

/// Returns the microseconds that passed.
function run(microseconds, isDone = () => false) {
  const start = clock.micros;
  while (clock.micros - start < microseconds && !isDone()) {
    for (let i = 0; i < 50; ++i) clock.tick((chip.core.executeInstruction() * 1e9) / chip.clkSys);
  }
  return clock.micros - start;
}

const isHigh = (pin) => chip.gpio[pin].value === GPIOPinState.High;
const commands = {
  run: (microseconds) => run(microseconds),
  connect: () => (run(50000, () => isConnected), run(200), isConnected),
  // A request that the package's own host never makes. It gives the packets that come back, or
  // 'stall'.
  request: (setup, data = []) => {
    const controller = chip.usbCtrl;
    const packets = [];
    const { onEndpointWrite, onEndpointRead } = controller;
    controller.onEndpointWrite = (endpoint, bytes) => packets.push([...bytes]);
    controller.onEndpointRead = (endpoint) => controller.endpointReadDone(endpoint, Uint8Array.from(data));
    controller.sendSetupPacket(Uint8Array.from(setup));
    run(200);
    Object.assign(controller, { onEndpointWrite, onEndpointRead });
    return chip.usbDPRAMView.getUint32(0x80, true) & 0x800 ? 'stall' : packets;
  },
  // The serial port's packets since the last call, each as its PID and length.
  packets: () => sent.splice(0),
  clocks: () => ({ core: chip.clkSys, baud: chip.uart[0].baudRate }),
  send: (port, bytes) => ((listening = port), bytes.forEach(ports[port]), null),
  receive: (microseconds) => (run(microseconds, () => heard.length > 0), heard.shift() ?? null),
  // Every call is an edge to the package, whatever the level was.
  drive: (pin, level) => (chip.gpio[pin].inputValue !== level && chip.gpio[pin].setInputValue(level), null),
  level: isHigh,
  voltage: (channel, code) => (chip.adc.channelValues[channel] = code),
  // The share of this time for which the pin is high.
  duty: (pin, microseconds) => {
    let high = 0;
    let all = 0;
    run(microseconds, () => ((high += isHigh(pin)), ++all, false));
    return high / all;
  },
};

for (let line = '', byte = Buffer.alloc(1); fs.readSync(3, byte) === 1; ) {
  line += byte;
  if (!line.endsWith('\n')) continue;
  const [name, ...rest] = JSON.parse(line);
  fs.writeSync(3, JSON.stringify(commands[name](...rest)) + '\n');
  line = '';
}
