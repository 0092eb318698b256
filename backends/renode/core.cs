// An AArch64 core, which mends where Renode's own class falls short of one in a cluster.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System.Linq;

    using Antmicro.Migrant;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.IRQControllers;

    public sealed class ClusterCore : ARMv8A, ICPU
    {
        public ClusterCore(IMachine machine, string cpuType, ARM_GenericInterruptController genericInterruptController, uint cpuId)
            : base(machine, cpuType, genericInterruptController, cpuId)
        {
        }

        // Renode does not pass a broadcast TLB invalidation on to the other cores, and tells
        // them of changed code only when the store misses the writer's TLB. Both come right
        // if a core starts with an empty TLB whenever another has run since its last turn.
        public override ExecutionResult ExecuteInstructions(ulong budget, out ulong executed)
        {
            if(overtaken && hasEntries)
            {
                FlushTlb();
                hasEntries = false;
            }
            overtaken = false;
            var result = base.ExecuteInstructions(budget, out executed);
            if(executed > 0)
            {
                hasEntries = true;
                others ??= machine.SystemBus.GetCPUs().OfType<ClusterCore>().Where(core => core != this).ToArray();
                foreach(var other in others)
                {
                    other.overtaken = true;
                }
            }
            return result;
        }

        // Renode aborts at an interrupt unless HCR_EL2's IMO, FMO and AMO agree. Guests get
        // no FIQ and no SError, so those two bits can follow the one that routes IRQs.
        public override void OnGPIO(int number, bool value)
        {
            if(value)
            {
                const ulong imo = 1 << 4, routing = 7 << 3;
                var hcr = GetSystemRegisterValue("HCR_EL2");
                var agreed = (hcr & imo) != 0 ? hcr | routing : hcr & ~routing;
                if(agreed != hcr)
                {
                    SetSystemRegisterValue("HCR_EL2", agreed);
                }
            }
            base.OnGPIO(number, value);
        }

        // Renode's GICv2 takes a core's whole affinity for the number of its CPU interface, and
        // cannot reach one above 7. It asks through this interface; MPIDR comes from the class.
        uint ICPU.MultiprocessingId => (MultiprocessingId | MultiprocessingId >> 8 | MultiprocessingId >> 16) & 0xff;

        [Transient]
        private ClusterCore[] others;
        private volatile bool overtaken;
        private bool hasEntries;
    }
}
