// Renode's PL011 turns a narrow write into a read and a write of the whole
// register. Linux writes 16 bits, so each character that it printed would
// swallow one that it had not read yet.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;

    public sealed class PL011 : UART.PL011, IBytePeripheral, IWordPeripheral
    {
        public PL011(IMachine machine, uint fifoSize = 1, uint frequency = 24000000) : base(machine, fifoSize, frequency) { }

        public byte ReadByte(long offset) => (byte)ReadPart(offset);

        public ushort ReadWord(long offset) => (ushort)ReadPart(offset);

        public void WriteByte(long offset, byte value) => WriteWord(offset, value);

        public void WriteWord(long offset, ushort value) => WriteDoubleWord(offset, value);

        private uint ReadPart(long offset) => ReadDoubleWord(offset & ~3) >> (8 * (int)(offset & 3));
    }
}
