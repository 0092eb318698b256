// Doubles the number that is written to it, and interrupts until the result is read.
using Antmicro.Renode.Core;
using Antmicro.Renode.Logging;
using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.Panel
{
    public class Doubler : IDoubleWordPeripheral
    {
        public void Reset()
        {
            result = 0;
            IRQ.Unset();
        }

        public uint ReadDoubleWord(long offset)
        {
            if(offset != Result)
            {
                this.LogUnhandledRead(offset); // This trips voln-vp's wire.
                return 0;
            }
            IRQ.Unset();
            return result;
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset != Input)
            {
                this.LogUnhandledWrite(offset, value);
                return;
            }
            result = 2 * value;
            IRQ.Set();
        }

        public GPIO IRQ { get; } = new GPIO();

        private uint result;

        private const long Input = 0, Result = 4;
    }
}
