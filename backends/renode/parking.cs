// Each core keeps its own table of all RAM, which for 8 GiB is a fifth of the
// work of building a machine. A core that is off runs only the secure monitor
// until an interrupt wakes it, so the rest of its table can wait until then.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Collections.Generic;

    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.CPU;

    // Parks each core but the first that is added to the machine while this exists.
    internal sealed class Parking : IDisposable
    {
        public Parking(Machine machine, ulong monitorAddress, ulong monitorSize)
        {
            this.machine = machine;
            monitor = new Core.Range(monitorAddress, monitorSize);
            machine.PeripheralsChanged += OnChange;
        }

        public void Dispose() => machine.PeripheralsChanged -= OnChange;

        private void OnChange(IMachine _, PeripheralsChangedEventArgs change)
        {
            if(change.Operation == PeripheralsChangedEventArgs.PeripheralChangeType.Addition && change.Peripheral is ClusterCore core && core.MultiprocessingId != 0)
            {
                Park(core);
            }
        }

        // Only the native table lags. Renode's own list is whole, and a restored core maps all of that.
        private void Park(ClusterCore core)
        {
            var field = Internals.Field<TranslationCPU>("TlibMapRange");
            var map = (Action<ulong, ulong>)field.GetValue(core);
            var postponed = new List<(ulong Address, ulong Size)>();
            field.SetValue(core, new Action<ulong, ulong>((address, size) =>
            {
                if(monitor.Intersects(new Core.Range(address, size)))
                {
                    map(address, size);
                }
                else
                {
                    postponed.Add((address, size));
                }
            }));
            core.OnFirstInterrupt = () =>
            {
                field.SetValue(core, map);
                postponed.ForEach(range => map(range.Address, range.Size));
            };
        }

        private readonly Machine machine;
        private readonly Core.Range monitor;
    }
}
