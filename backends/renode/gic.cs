// Renode's GICv2, made quicker. At every change Renode looks through all shared
// interrupts for each core, which is a third of a Linux boot. Apart from a
// reset, it only ever looks for those that are pending or active, so the rest
// are hidden from it.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System.Collections.Generic;
    using System.Collections.ObjectModel;
    using System.Linq;
    using System.Reflection;
    using System.Runtime.CompilerServices;

    using Antmicro.Migrant;
    using Antmicro.Migrant.Hooks;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.IRQControllers;

    public sealed class GICv2 : ARM_GenericInterruptController, IPeripheral
    {
        public GICv2(IMachine machine, uint sharedPeripheralCount)
            : base(machine, true, ARM_GenericInterruptControllerVersion.GICv2, sharedPeripheralCount)
        {
            HideInactive();
        }

        public new void Reset()
        {
            ShowAll();
            base.Reset();
            HideInactive();
        }

        [PostSerialization, LatePostDeserialization]
        private void HideInactive()
        {
            all = field?.GetValue(this) as ReadOnlyDictionary<InterruptId, SharedInterrupt>;
            if(all != null)
            {
                field.SetValue(this, new ReadOnlyDictionary<InterruptId, SharedInterrupt>(new Table(all)));
            }
        }

        [PreSerialization]
        private void ShowAll()
        {
            if(all != null)
            {
                field.SetValue(this, all);
            }
        }

        [Transient]
        private ReadOnlyDictionary<InterruptId, SharedInterrupt> all;

        // In a Renode that lacks this field, the class changes nothing.
        private static readonly FieldInfo field
            = typeof(ARM_GenericInterruptController).GetField("sharedInterrupts", BindingFlags.Instance | BindingFlags.NonPublic);

        // Finds any interrupt by its number, but lists only the lively ones.
        private sealed class Table : Dictionary<InterruptId, SharedInterrupt>, IDictionary<InterruptId, SharedInterrupt>
        {
            public Table(IDictionary<InterruptId, SharedInterrupt> all) : base(all) { }

            ICollection<SharedInterrupt> IDictionary<InterruptId, SharedInterrupt>.Values => new Lively(Values.ToArray());
        }

        private sealed class Lively : List<SharedInterrupt>, IEnumerable<SharedInterrupt>
        {
            public Lively(SharedInterrupt[] all) : base(all) => states = all.Select(interrupt => interrupt.State).ToArray();

            [MethodImpl(MethodImplOptions.AggressiveOptimization)]
            IEnumerator<SharedInterrupt> IEnumerable<SharedInterrupt>.GetEnumerator()
            {
                var lively = new List<SharedInterrupt>();
                for(var i = 0; i < states.Length; i++)
                {
                    if(!states[i].IsInactive)
                    {
                        lively.Add(this[i]);
                    }
                }
                return lively.GetEnumerator();
            }

            private readonly InterruptState[] states;
        }
    }
}
