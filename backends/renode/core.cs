// An AArch64 core whose number is in a higher field of MPIDR than the lowest,
// as on every DynamIQ chip. Renode's GICv2 takes the whole affinity for the
// number of a CPU interface, and can neither target nor signal one above 7.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.IRQControllers;

    public sealed class NumberedCore : ARMv8A, ICPU
    {
        public NumberedCore(IMachine machine, string cpuType, ARM_GenericInterruptController genericInterruptController, uint cpuId)
            : base(machine, cpuType, genericInterruptController, cpuId)
        {
        }

        // The GIC asks through the interface, while MPIDR comes from the class's own property.
        uint ICPU.MultiprocessingId => (MultiprocessingId | MultiprocessingId >> 8 | MultiprocessingId >> 16) & 0xff;
    }
}
